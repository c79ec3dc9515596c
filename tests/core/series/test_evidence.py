"""Each kind of incident is served first, with a reason that says what happened."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsift_core.ranking import Ranking
from oddsift_core.review import Review
from tests.support.tables import readings, shifted, table_of

HOURLY = readings(days=60, minutes=60)
ROW, LOAD = pl.int_range(pl.len()), pl.col("load")
DURING = range(1100, 1140)
IS_DURING = ROW.is_between(DURING[0], DURING[-1])
NOISE = pl.col("noise")
RISE = 50 + NOISE + 30 * (ROW == 1100)
DAILY = pl.DataFrame({"at": np.arange("2020", "2024", dtype="M8[D]")})
DAY = pl.col("at").dt


def hourly(values):
    return (
        HOURLY.with_columns(noise=np.random.default_rng(1).normal(size=HOURLY.height))
        .with_columns(load=values)
        .drop("noise")
    )


def daily(level):
    return DAILY.with_columns(
        load=level + pl.Series(np.random.default_rng(2).normal(size=DAILY.height))
    )


INCIDENTS = {
    "missing rows": (HOURLY.filter(~IS_DURING), [1100], "no reading for 41 hours"),
    "empty cells": (hourly(pl.when(~IS_DURING).then(LOAD)), range(1100, 1141), "no reading for"),
    "stuck": (hourly(pl.when(IS_DURING).then(5.5).otherwise(5 + NOISE)), DURING, "stayed at 5.5"),
    "spread": (hourly(pl.when(IS_DURING).then(4).otherwise(1) * NOISE), DURING, "load is"),
    "counter": (
        hourly(
            (RISE.cum_sum() - pl.when(ROW % 500 == 0).then(RISE.cum_sum()).forward_fill()).round()
        ),
        [1100],
        "rose by about",
    ),
    "angle": (hourly((10 * NOISE + 120 * (ROW == 1100)) % 360), [1100], "load is"),
    "a peak that fails to come": (
        hourly(NOISE + 40 * ((ROW % 24 == 20) & (ROW != 1100))),
        [1100],
        "below the typical",
    ),
    "a cycle of 37 hours": (
        hourly(NOISE + 20 * (ROW % 37 < 12) + 20 * (ROW == 1100)),
        [1100],
        "above the typical",
    ),
    "month ends": (
        daily(100 + 80 * (pl.col("at") == DAY.month_end()) + 12 * (ROW == 1100)),
        [1100],
        "above the typical",
    ),
    "holidays": (
        daily(100 - 80 * (DAY.strftime("%m%d").is_in(["0501", "1225"])) - 12 * (ROW == 1100)),
        [1100],
        "below the typical",
    ),
}


@pytest.mark.parametrize("is_appended", [False, True])
@pytest.mark.parametrize("name", INCIDENTS)
def test_the_incident_comes_first_with_its_reason(embedded, name, is_appended):
    frame, rows, words = INCIDENTS[name]
    dataset = embedded.upload(frame[:1098] if is_appended else frame)
    session = embedded.start(dataset)
    for later in (frame[1098:1103], frame[1103:]) if is_appended else ():
        embedded.post(f"/v1/datasets/{dataset['id']}/rows", later.write_csv()).expect(201)
    [item] = embedded.get(f"{session}/next")["items"]
    assert int(item["row_id"]) - 1 in rows and item["row_count"] < 30 + len(rows)
    assert words in item["reasons"][0]["text"]


def test_the_days_before_an_early_drop_are_not_the_incident():
    frame = daily(100 - 75 * (ROW >= 10))[:400]
    assert Review(Ranking.build(table_of(frame))).top()[0][0] in range(10, 25)


@pytest.mark.parametrize("seed", range(3))
def test_a_clean_series_with_heavy_tails_has_no_long_episode(seed):
    noise = np.random.default_rng(seed).standard_t(3, HOURLY.height)
    ranking = Ranking.build(table_of(hourly(LOAD + pl.Series(2 * noise))))
    assert ranking.case_sizes(ranking.leaders).max() < 40


TROUBLED = table_of(shifted(INCIDENTS["empty cells"][0], "load", slice(1200, 1280), 2))
FITTED = Ranking.build(table_of(TROUBLED.frame[:1000]))


def evidence(cuts):
    model, batches = FITTED.model, []
    for start, stop in zip(cuts, [*cuts[1:], None], strict=True):
        frame = TROUBLED.frame[start:stop]
        batches.append(model.batch(frame, start, model.encode(frame, FITTED.past(batches))))
    features = [model.feature_map.features[each] for each in model.feature_map.following]
    looks_only_back = ["average" not in feature.name for feature in features]
    return np.vstack([batch.following for batch in batches])[:, looks_only_back]


@settings(max_examples=10)
@given(st.sets(st.integers(1001, HOURLY.height - 1), min_size=1, max_size=20))
def test_new_states_and_absences_do_not_depend_on_how_the_rows_arrive(cuts):
    assert np.array_equal(evidence([1000, *sorted(cuts)]), evidence([1000]))


@pytest.mark.parametrize(
    "other",
    [pl.when(ROW > 1300).then(NOISE), pl.when(ROW < 500).then(NOISE), NOISE * (ROW < 500)],
    ids=["starts late", "dies", "sticks for good"],
)
def test_a_sensor_that_is_long_absent_does_not_swallow_another_fault(other):
    frame = shifted(HOURLY, "load", [1100], 20)
    absent, healthy = (
        Ranking.build(table_of(frame.with_columns(other=hourly(each)["load"])))
        for each in (other, NOISE)
    )
    assert 1100 in Review(absent).next_rows(3)
    assert set(absent.members(1100)) == set(healthy.members(1100))
