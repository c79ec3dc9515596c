import numpy as np
import polars as pl
import pytest

from oddsift_core.model.rarity import one_in_of
from oddsift_core.ranking import Ranking
from tests.support.tables import cloud, shifted, table_of

DRAWS = {
    "normal": lambda rng, rows: rng.normal(size=(rows, 4)),
    "skewed": lambda rng, rows: rng.lognormal(size=(rows, 4)),
    "a flag and dry days": lambda rng, rows: np.column_stack(
        [
            rng.normal(size=rows),
            rng.random(rows) < 0.02,
            rng.exponential(size=rows) * (rng.random(rows) < 0.1),
        ]
    ),
}


@pytest.mark.parametrize("anomalies", [0, 400])
@pytest.mark.parametrize("name", DRAWS)
def test_the_stated_share_of_fresh_ordinary_rows_passes_each_level(name, anomalies):
    rng = np.random.default_rng(0)
    fitted, fresh = (pl.DataFrame(DRAWS[name](rng, rows).round(4)) for rows in (50_000, 300_000))
    model = Ranking.build(table_of(shifted(fitted, "column_0", slice(anomalies), 500))).model
    one_in = one_in_of(model.encode(fresh).surprises)
    for level in (100, 1_000, 10_000):
        assert 0.5 <= (one_in >= level).mean() * level <= 2


def test_it_goes_on_beyond_the_fitted_rows_and_labels_leave_it_alone(embedded):
    session = embedded.start(cloud(2000))
    rows = {"rows": [dict.fromkeys(cloud().columns, 0) | {"x1": far} for far in (0, 3, 5, 7)]}

    def one_ins():
        return [item["one_in"] for item in embedded.post(f"{session}/score", rows).json["items"]]

    before = one_ins()
    assert before[0] < 2 < before[1] < 1_000 < before[2] < before[3] / 10
    embedded.review(session, 20)
    assert one_ins() == before


def test_a_status_that_one_row_in_fifty_has_is_not_one_in_a_million(embedded):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"status": rng.choice([200, 404], 5000, p=[0.98, 0.02]), "took": rng.normal(size=5000)}
    )
    row = frame["status"].arg_max() + 1
    assert embedded.get(f"{embedded.start(frame)}/rows/{row}")["one_in"] < 1000
