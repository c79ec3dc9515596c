import json

import msgspec
import numpy as np
import polars as pl
import pytest
from scipy import stats

from oddsift_core import thresholds
from oddsift_core.errors import InvalidInputError
from oddsift_core.tables import Column, Layout, Table
from tests.support.commands import run
from tests.support.distributions import CLEAN
from tests.support.tables import invoices, readings, shifted, table_of

# A thousand counts with the shape and the mean of a Poisson distribution of mean 100.
USERS = stats.poisson.ppf((np.arange(1000) + 0.5) / 1000, 100).astype(int)


def normal_range(*arguments, **options):
    return msgspec.to_builtins(thresholds.normal_range(*arguments, **options))


def report(values, **options):
    layout = Layout([Column("v", "number", 0)], "csv")
    return normal_range(Table(pl.DataFrame({"v": values}), layout), "v", **options)


def test_the_articles_case_has_141_as_its_highest_normal_count():
    found = report(np.append(USERS, [141, 142, 59, 58]), side="upper", alpha=0.05 * 1.004)
    assert (found["distribution"], found["lower"], found["upper"]) == ("poisson", None, 141)
    [outlier] = found["outliers"]
    assert outlier["value"] == 142
    assert outlier["tail_probability"] == pytest.approx(stats.poisson.sf(141, 100), rel=0.05)
    assert report(USERS, side="upper")["upper"] == 141


def test_the_articles_dashed_line_at_a_tail_of_0_0005_is_134():
    assert report(USERS, side="upper", alpha=0.0005 * 1000)["upper"] == 134


@pytest.mark.parametrize("kind", CLEAN)
def test_clean_columns_seldom_raise_any_alarm(kind):
    rng = np.random.default_rng(0)
    reports = [report(CLEAN[kind](rng, 500)) for _ in range(60)]
    # With a true rate of 0.05, more than 7 of 60 happens once in a hundred.
    assert sum(each["outlier_count"] > 0 for each in reports) <= 7
    if " " not in kind and kind != "exponential":
        assert np.mean([each["distribution"] == kind for each in reports]) > 0.6


@pytest.mark.parametrize("kind", ["poisson", "negative_binomial", "normal", "lognormal", "gamma"])
def test_outliers_do_not_move_the_limits(kind):
    clean = CLEAN[kind](np.random.default_rng(1), 2000)
    before = report(clean)
    planted = np.round(before["upper"] * np.geomspace(2, 50, 40))
    after = report(np.append(clean, planted))
    assert after["upper"] == pytest.approx(before["upper"], rel=0.1)
    assert [each["value"] for each in after["outliers"][:40]] == sorted(planted, reverse=True)


@pytest.mark.parametrize(
    ("values", "outliers"),
    [
        ([5.5] * 50, 0),
        ([5.5] * 500 + [9.5], 1),
        ([0, 1] * 50, 0),
        ([*range(-9, 9), 1e308, -1e308], 2),
    ],
)
def test_degenerate_columns_get_limits_too(values, outliers):
    found = report(np.array(values, float))
    assert found["outlier_count"] == outliers
    assert json.dumps(found, allow_nan=False)


def test_by_group_an_amount_is_held_to_its_own_vendors_range():
    frame, odd_amounts, _ = invoices()
    found = normal_range(table_of(frame), "amount", by="vendor")
    assert len(found["groups"]) == 40
    rows = {int(each["row_id"].removeprefix("INV-")) for each in found["outliers"]}
    assert len(rows & odd_amounts) >= 7
    assert len(rows - odd_amounts) <= 1


@pytest.mark.parametrize("kind", ["poisson", "normal", "lognormal"])
def test_many_small_clean_groups_seldom_raise_any_alarm(kind):
    rng, groups = np.random.default_rng(0), np.arange(1000) % 125
    levels = np.geomspace(20, 400, 125)[groups]
    draw = {
        "poisson": rng.poisson,
        "normal": rng.normal,
        "lognormal": lambda x: rng.lognormal(np.log(x), 0.3),
    }
    tables = [table_of(pl.DataFrame({"v": draw[kind](levels), "g": groups})) for _ in range(20)]
    assert sum(normal_range(table, "v", by="g")["outlier_count"] > 0 for table in tables) <= 3


def test_by_hour_of_the_week_a_busy_night_stands_out(embedded):
    dataset = embedded.upload(shifted(readings(days=21), "load", [48 * 7 + 36], 45))
    request = {"dataset_id": dataset["id"], "column": "load", "by": "hour_of_week"}
    found = embedded.post("/v1/thresholds", request).expect(200)
    assert [(each["row_id"], each["group"]) for each in found["outliers"]] == [
        ("373", "Monday 18:00")
    ]
    embedded.post("/v1/thresholds", request | {"by": "at"}).refused(422, "groups")
    embedded.post("/v1/thresholds", request | {"column": "at"}).refused(422, "numbers")


def test_a_distribution_that_cannot_fit_is_refused():
    with pytest.raises(InvalidInputError, match="needs counts"):
        report(USERS + 0.5, distribution="poisson")


def test_the_command_gives_one_plain_sentence(tmp_path):
    pl.DataFrame({"users": [*USERS[::-1][:-1], 170]}).write_csv(file := tmp_path / "users.csv")
    output = run("thresholds", file, "--column", "users", "--side", "upper").output
    assert output.startswith(
        "users is normally at most 141, and 1 of 1,000 values lies outside that."
    )
    assert "170" in output


@pytest.mark.parametrize("kind", ["power law", "power law from 0"])
def test_a_short_power_law_column_seldom_raises_an_alarm(kind):
    rng = np.random.default_rng(0)
    assert sum(report(CLEAN[kind](rng, 60))["outlier_count"] > 0 for _ in range(60)) <= 7


@pytest.mark.parametrize(("low", "high", "stray"), [(0, 23, 26), (1, 12, 17), (0, 1, 2)])
def test_a_bounded_column_ends_where_its_values_do(low, high, stray):
    found = report(np.append(np.random.default_rng(0).integers(low, high + 1, 2000), stray))
    assert (found["lower"], found["upper"], found["outlier_count"]) == (low, high, 1)


def test_a_downpour_stands_out_where_most_days_are_dry():
    rng = np.random.default_rng(0)
    rain = (rng.gamma(1.2, 4, 1000) * (rng.random(1000) < 0.15)).round(1)
    assert [each["value"] for each in report(np.append(rain, 150))["outliers"]] == [150]


def test_a_reading_is_held_to_the_range_for_its_time(embedded):
    frame = shifted(readings(), "load", [1000], 8)
    request = {"dataset_id": embedded.upload(frame)["id"], "column": "load"}
    found = embedded.post("/v1/thresholds", request).expect(200)
    [outlier], latest = found["outliers"], found["latest"]
    assert outlier["row_id"] == "1001" and outlier["upper"] < outlier["value"] < found["upper"]
    assert latest["lower"] < frame["load"][-1] < latest["upper"]
    assert latest["upper"] - latest["lower"] < (found["upper"] - found["lower"]) / 5
    whole = embedded.post("/v1/thresholds", request | {"by": ""}).expect(200)
    assert (whole["outlier_count"], whole["latest"]) == (0, None)


def test_a_lopsided_flag_and_rare_claims_get_their_own_limits():
    rng = np.random.default_rng(0)
    flags = report(np.append(rng.random(2000) < 0.3, 2))
    assert (flags["upper"], flags["outlier_count"]) == (1, 1)
    claims = report(np.append(np.zeros(2000), rng.lognormal(5, 0.5, 20).round(2)))
    assert claims["outlier_count"] == 0


@pytest.mark.parametrize(
    "shape", [lambda x: (75 + x).clip(0, 100), lambda x: 100 / (1 + np.exp(-2 - x / 12))]
)
def test_a_percentage_in_a_series_is_never_normal_above_100(shape):
    hours = np.arange("2024-01", "2024-04", dtype="M8[h]").astype("M8[ms]")
    swings = 25 * np.sin(np.arange(len(hours)) * np.pi / 12)
    values = shape(swings + np.random.default_rng(0).normal(0, 3, len(hours)))
    found = normal_range(table_of(pl.DataFrame({"at": hours, "full": values})), "full")
    assert found["latest"] and found["upper"] == 100


def test_each_group_of_a_series_gets_its_present_range():
    frames = [
        readings(seed=n).with_columns(pl.col("load") + 500 * n, host=pl.lit(f"h{n}"))
        for n in range(2)
    ]
    groups = normal_range(table_of(pl.concat(frames)), "load")["groups"]
    for own, frame in zip(groups, frames, strict=True):
        assert own["lower"] < frame["load"][-1] < own["upper"] < own["lower"] + 20


def test_an_availability_is_never_normal_above_100():
    assert report(100 - np.random.default_rng(0).gamma(2, 0.03, 500))["upper"] <= 100
