"""Each kind of incident is served first, with a reason that says what happened."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from oddsift_core.model.model import Batch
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
    "whole-number counter": (hourly(RISE.cum_sum().cast(int)), [1100], "rose by about"),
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


SHARE = ROW / pl.len()
CLEAN = {
    "level": LOAD + 2 * NOISE,
    "curved": LOAD + 200 * SHARE**2 + NOISE,
    "compound growth": (100 + LOAD + 2 * NOISE) * 20**SHARE,
    "decay": (100 + LOAD + 2 * NOISE) * 0.1**SHARE,
    "cooling": 20 + 500 * (-4 * SHARE).exp() + NOISE,
    "random walk": LOAD + NOISE.cum_sum() / 2,
}


def heavy_tailed(values, seed):
    noise = np.random.default_rng(seed).standard_t(3, HOURLY.height)
    return HOURLY.with_columns(noise=noise).with_columns(load=values).drop("noise")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("trend", CLEAN)
def test_a_clean_series_with_heavy_tails_has_no_long_episode(trend, seed):
    ranking = Ranking.build(table_of(heavy_tailed(CLEAN[trend], seed)))
    assert ranking.case_sizes(ranking.leaders).max() < 40


def test_an_early_spike_is_found_beside_the_larger_noise_of_later_growth(embedded):
    calm = hourly((100 + LOAD + NOISE) * 20**SHARE)
    session = embedded.start(calm.with_columns(load=LOAD * (1 + 0.12 * (ROW == 200))))
    [item] = embedded.get(f"{session}/next")["items"]
    assert item["row_id"] == "201"
    assert item["reasons"][0]["typical"] == pytest.approx(calm["load"][200], rel=0.04)


@pytest.mark.parametrize("rate", [5, -5])
def test_growing_counts_stay_calm_after_the_fit_and_their_outage_comes_first(rate):
    means = 200 * np.exp(rate * (np.arange(HOURLY.height) / HOURLY.height - 0.5))
    counts = hourly(pl.Series(np.random.default_rng(0).poisson(means)))
    ranking = appended(counts.with_columns(load=LOAD * ~IS_DURING), 700)
    assert ranking.course(np.arange(700, 1100), lambda course: course.oddness).max() < 1.1
    assert Review(ranking).next_rows()[0] in DURING


def test_flat_groups_do_not_spoil_one_that_grows():
    levels = [5, 200 * 100**SHARE * (1 + 0.5 * (ROW == 300)), 10**6]
    frames = [
        hourly(level * (1 + NOISE.shuffle(n) / 30)).with_columns(host=pl.lit(f"h{n}"))
        for n, level in enumerate(levels)
    ]
    ranking = Ranking.build(table_of(pl.concat(frames)))
    assert Review(ranking).next_rows()[0] == HOURLY.height + 300


def test_the_first_reading_after_blank_cells_is_not_held_to_the_start_of_a_curve(embedded):
    frame = hourly(pl.when(~IS_DURING).then(4000 * SHARE * (1 - SHARE) + NOISE))
    [item] = embedded.get(f"{embedded.start(frame)}/next")["items"]
    assert "no reading for" in item["reasons"][0]["text"]


def related(frame, seed=3):
    """Add a flow that follows the load's ups and downs."""
    rng = np.random.default_rng(seed)
    demand = 5 * lfilter([1], [1, -0.7], rng.normal(size=frame.height))
    flow = 50 + 2 * demand + rng.normal(size=frame.height)
    return frame.with_columns(load=LOAD + pl.Series(demand), flow=flow)


# Longer than the past that an append looks at.
LONG = related(readings(days=450, minutes=60)).with_columns(
    load=pl.when(~ROW.is_between(9_500, 9_540)).then(LOAD)
)
TROUBLED, FITTED_ROWS = table_of(shifted(LONG, "flow", slice(10_000, 10_080), 9)), 9_000
FITTED = Ranking.build(table_of(TROUBLED.frame[:FITTED_ROWS]))


def arriving(cuts, fitted=FITTED, table=TROUBLED):
    model, batches = fitted.model, []
    for start, stop in zip(cuts, [*cuts[1:], None], strict=True):
        frame = table.frame[start:stop]
        batches.append(model.batch(start, model.encode(frame, fitted.past(batches))))
    ranking = fitted.with_appended(Batch.concatenate(batches))
    rows = np.arange(len(ranking), dtype=np.int32)
    return ranking.following(rows), ranking.leaders_of(rows)


@settings(max_examples=10)
@given(st.sets(st.integers(FITTED_ROWS + 1, TROUBLED.frame.height - 1), min_size=1, max_size=12))
def test_evidence_and_episodes_do_not_depend_on_how_the_rows_arrive(cuts):
    (evidence, leaders), whole = arriving([FITTED_ROWS, *sorted(cuts)]), arriving([FITTED_ROWS])
    assert np.array_equal(evidence, whole[0]) and np.array_equal(leaders, whole[1])
    assert len(set(leaders[10_040:10_080])) == 1


def test_a_series_that_wanders_is_also_judged_the_same_however_it_arrives():
    frame = readings(days=100, minutes=5)
    steps = np.random.default_rng(1).normal(size=frame.height)
    table = table_of(frame.with_columns(load=LOAD + pl.Series(steps).cum_sum() / 3))
    fitted = Ranking.build(table_of(table.frame[:9_000]))
    assert fitted.model.feature_map.series.signals["load"].baseline.trend.wanders
    whole, split = (arriving(cuts, fitted, table) for cuts in ([9_000], [9_000, 20_000, 20_001]))
    assert all(map(np.array_equal, whole, split))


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


def test_a_broken_relation_is_found_though_each_sensor_looks_normal(embedded):
    session = embedded.start(shifted(related(HOURLY), "flow", DURING, 12))
    [item] = embedded.get(f"{session}/next")["items"]
    assert int(item["row_id"]) - 1 in DURING
    assert "where flow is" in item["reasons"][0]["text"]


def test_a_smooth_series_is_judged_by_its_steps():
    wandering = lfilter([1], [1, -0.98], np.random.default_rng(0).normal(size=HOURLY.height))
    frame = shifted(hourly(pl.Series(wandering)), "load", [1100], -12 * np.sign(wandering[1100]))
    assert 1100 in Review(Ranking.build(table_of(frame))).next_rows(3)


def pumps(**changes):
    own = {name: readings(days=60, minutes=60, seed=seed) for seed, name in enumerate("abc")}
    frames = [changes.get(n, lambda f: f)(f).with_columns(pump=pl.lit(n)) for n, f in own.items()]
    return pl.concat(frames).sort("at", "pump")


@pytest.mark.parametrize("fitted_rows", [3000, None])
def test_a_group_that_stops_reporting_is_served_by_its_last_row(embedded, fitted_rows):
    frame = pumps(b=lambda own: own[:1200])
    session = embedded.start(dataset := embedded.upload(frame[:fitted_rows]))
    if fitted_rows:
        later = frame[fitted_rows:].write_csv()
        embedded.post(f"/v1/datasets/{dataset['id']}/rows", later).expect(201)
    first, *rest = embedded.get(f"{session}/next", limit=4)["items"]
    assert (first["row_id"], first["served_for"]) == (str(3 * 1199 + 2), "silence")
    assert first["reasons"][0]["text"] == "pump “b” has had no reading for the last 10 days."
    embedded.label(session, first["row_id"], "true_positive")
    assert embedded.top(session, 3) == [item["row_id"] for item in rest]


def test_the_reason_and_the_chart_name_the_group_and_keep_a_gap(embedded):
    frame = pumps(
        c=lambda own: shifted(own, "load", [1100], 20).filter(~ROW.is_between(1090, 1092))
    )
    [item] = embedded.get(f"{embedded.start(frame)}/next")["items"]
    assert "for pump “c” at this time" in item["reasons"][0]["text"]
    assert (item["episode"]["column"], item["episode"]["group"]) == ("load", "c")
    assert sum(each["after_a_gap"] for each in item["episode"]["readings"]) == 1


def appended(frame, fitted_rows):
    table = table_of(frame)
    fitted, later = Ranking.build(table_of(frame[:fitted_rows])), table.frame[fitted_rows:]
    measured = fitted.model.encode(later, fitted.past())
    return fitted.with_appended(fitted.model.batch(fitted_rows, measured))


def test_slow_drift_after_the_fit_is_no_incident_and_buries_none():
    drifting = readings(days=300, minutes=60).with_columns(
        load=LOAD - (ROW - 1500).clip(0) / 400 + 12 * (ROW == 7000)
    )
    ranking = appended(drifting, 1500)
    assert Review(ranking).next_rows()[0] == 7000
    assert ranking.case_sizes(ranking.leaders).max() < 40


def test_the_return_from_a_long_incident_is_not_another():
    ranking = appended(shifted(hourly(NOISE), "load", slice(900, 1100), 30), 750)
    assert ranking.course(np.arange(1120, 1440), lambda course: course.oddness).max() < 1


def test_a_spike_in_one_minute_of_each_day_is_expected(embedded):
    frame = readings(days=7, minutes=5).with_columns(
        load=pl.Series(np.random.default_rng(0).normal(size=2016))
    )
    frame = shifted(shifted(frame, "load", slice(36, None, 288), 30), "load", [1500], 8)
    first, second = embedded.get(f"{embedded.start(frame)}/next", limit=2)["items"]
    assert first["row_id"] == "1501" and int(second["row_id"]) % 288 != 37


def test_a_group_that_dies_after_a_judged_blip_is_still_served(embedded):
    frame = pumps(b=lambda own: shifted(own, "load", [999], 20)[:1000])
    session = embedded.start(dataset := embedded.upload(frame[:3000]))
    embedded.label(session, embedded.top(session)[0], "false_positive")
    embedded.post(f"/v1/datasets/{dataset['id']}/rows", frame[3000:].write_csv()).expect(201)
    [item] = embedded.get(f"{session}/next")["items"]
    assert (item["served_for"], item["values"]["pump"]) == ("silence", "b")
    assert embedded.label(session, item["row_id"], "true_positive")["next"]["served_for"] == "score"


def test_weekends_are_expected_in_readings_by_the_minute():
    assert appended(readings(days=35, minutes=1), 40_320).parts[1].course.oddness.max() < 1.5


def test_a_dry_day_is_expected_to_have_exactly_no_rain(embedded):
    frame = daily(pl.lit(0)).with_columns(load=(LOAD - 1).clip(0) + 9 * (ROW == 1100))
    [item] = embedded.get(f"{embedded.start(frame)}/next")["items"]
    assert item["reasons"][0]["typical"] == 0


@pytest.mark.parametrize("filled", [0.3, 0.85])
def test_a_spike_in_a_random_walk_with_empty_cells_is_found(filled):
    is_filled = pl.Series(np.random.default_rng(0).random(HOURLY.height) < filled) | (ROW == 1100)
    frame = hourly(pl.when(is_filled).then(NOISE.cum_sum() + 150 * (ROW == 1100)))
    assert Review(Ranking.build(table_of(frame))).next_rows()[0] == 1100
