import polars as pl

from oddsift_api.settings import Settings
from tests.support.commands import run
from tests.support.tables import cloud, shifted, with_kinds


def review(file, keys, *options):
    settings = Settings(data_dir=file.parent / "data")
    return run("review", file, *options, settings=settings, input=keys).output


def test_it_labels_undoes_resumes_and_writes_the_labels(tmp_path):
    frame = shifted(cloud(), "x0", [5], 9).with_columns(note=pl.lit("[red]\x1b[2Jplain"))
    frame.write_csv(file := tmp_path / "pumps.csv")
    output = review(file, "tffuq")
    assert "Row 6" in output and "x0 is" in output
    assert "[red] [2Jplain" in output and "\x1b" not in output
    assert "1 found in 2 reviews" in review(file, "s").partition("Row ")[0]
    labels = pl.read_csv(tmp_path / "pumps-labels.csv")
    assert sorted(labels["label"]) == ["false_positive", "skip", "true_positive"]


def test_a_changed_file_does_not_replace_the_earlier_labels(tmp_path):
    for seed, keys in ((0, "ttt"), (1, "f"), (1, "f")):
        cloud(seed=seed).write_csv(tmp_path / "pumps.csv")
        review(tmp_path / "pumps.csv", keys)
    assert sorted(pl.read_csv(path).height for path in tmp_path.glob("*-labels*")) == [2, 3]


def test_a_settles_the_lookalikes_after_their_checks(tmp_path):
    with_kinds(sizes=[15])[0].write_csv(file := tmp_path / "pumps.csv")
    assert "12 look-alikes: true positive" in review(file, "tattaq", "--order", "likeliest")
    assert pl.read_csv(tmp_path / "pumps-labels.csv")["lookalike_of"].count() == 12


def test_m_mutes_a_value_and_u_takes_that_back(tmp_path):
    shifted(cloud(), "x0", [5], 9).write_csv(file := tmp_path / "pumps.csv")
    before, _, after = review(file, "mx0\nuq").partition("Muted 1 row")
    assert "Row 6" in before and "Took back the mute" in after
    assert "Row 6" in review(file, "q")
    review(file, "mx0\nq")
    assert "Row 6" not in review(file, "q")
