import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from oddsift_api.cli import main
from oddsift_core.evaluation.kinds import NORMAL, KindsRun, kind_figures
from oddsift_core.evaluation.metrics import effort_curve
from oddsift_core.evaluation.simulation import Run
from tests.support.tables import cloud, with_kinds


def test_the_figures_on_a_worked_example():
    effort = effort_curve(np.array([[2, 0], [5, 0], [0, 1], [0, -3]]))
    assert effort.tolist() == [0, 0, 1, 3]
    assert Run(
        np.array([True, False, True, False]), effort, anomalies=5
    ).figures() == pytest.approx(
        {
            "discovery": (1 + 1 + 2 + 2) / (1 + 2 + 3 + 4),
            "recall": 2 / 4,
            "precision_at_budget": 2 / 5,
            "effort": 3,
            "precision_area": (1 + 1 + 2 + 2) / 5 / 4,
            "effort_area": 1,
        }
    )


def simulate(tmp_path, truth, *options):
    cloud(600).with_columns(verdict=truth).write_csv(file := tmp_path / "history.csv")
    arguments = [file, "--truth", "verdict", "--seeds", 1, "--budget", 30, *options]
    return CliRunner().invoke(main, ["simulate", *map(str, arguments)])


def test_it_prints_writes_and_plots_every_strategy(tmp_path):
    output, plot = tmp_path / "out.json", tmp_path / "out.png"
    result = simulate(tmp_path, pl.col("x0") > 2, "--output", output, "--plot", plot)
    assert result.exit_code == 0, result.output
    figures = {each["strategy"]: each for each in json.loads(output.read_text())}
    assert len(figures) == 5
    assert f"{figures['adaptive']['discovery']:.3f}" in result.output
    assert figures["adaptive"]["discovery"] > figures["unsupervised"]["discovery"]
    assert len(figures["omd"]["precision_curve"]) == 30
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_the_truth_never_reaches_the_model(tmp_path):
    by_chance = pl.Series(np.where(np.random.default_rng(1).random(600) < 0.02, "bad", "fine"))
    options = ["--positive", "bad", "--strategy", "adaptive", "--output", tmp_path / "out.csv"]
    assert simulate(tmp_path, by_chance, *options).exit_code == 0
    assert pl.read_csv(tmp_path / "out.csv")["recall"][0] < 0.3


@pytest.mark.parametrize(
    ("truth", "options", "cause"),
    [
        (pl.lit("maybe"), [], "'maybe' is not a known label"),
        (pl.lit(0), [], "no row as an anomaly"),
        (pl.lit(1), ["--strategy", "magic"], "Unknown strategy 'magic'"),
        (pl.lit(1), ["--output", "no/such/folder.csv"], "missing or read-only"),
    ],
)
def test_a_mistake_is_named(tmp_path, truth, options, cause):
    result = simulate(tmp_path, truth, *options)
    assert result.exit_code in (1, 2)
    assert cause in result.output


def test_the_figures_of_kinds_on_a_worked_example():
    run = KindsRun(np.array([7, 7, 7, NORMAL, 9, 9]), shown=[0, 3, 0, 4], in_bulk=[1, 3])
    assert kind_figures([run]) == pytest.approx(
        {"variety": (1 + 1 + 1 + 2) / (1 + 2 + 2 + 2), "coverage": 3 / 5, "bulk_precision": 1 / 2}
    )


def test_it_reports_variety_and_coverage_by_kind(tmp_path):
    frame, kinds = with_kinds()
    frame.with_columns(kind=pl.Series(kinds.tolist())).write_csv(file := tmp_path / "history.csv")
    arguments = [file, "--kinds", "kind", "--seeds", 1, "--budget", 30]
    arguments += ["--output", output := tmp_path / "out.json"]
    result = CliRunner().invoke(main, ["simulate", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    figures = {each["strategy"]: each for each in json.loads(output.read_text())}["adaptive"]
    assert figures["coverage"] > 0.8 and f"{figures['variety']:.3f}" in result.output
