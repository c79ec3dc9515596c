"""One alert for each incident, whatever else happens."""

import numpy as np
import polars as pl
import pytest

from tests.support.programs import eventually
from tests.support.tables import cloud, readings, shifted

TP, FP = "true_positive", "false_positive"
STEADY = readings(days=14, minutes=5).with_columns(load=50 + cloud(4032, 1)["x0"])
TABLE = cloud(4000)
ROW = pl.int_range(pl.len())


def with_faults(frame, column, *faults):
    for start, length, by in faults:
        frame = shifted(frame, column, slice(start, start + length), by)
    return frame


def raised(api, frame, fitted=1000, each=None, **choices):
    session = api.watch(frame[:fitted], **choices)
    for start in range(fitted, frame.height, each or frame.height):
        api.append(session, frame[start : start + (each or frame.height)]).expect(201)
    return api.alerts(session)


def rows_of(alerts):
    return [int(alert["raised_by"]) - 1 for alert in alerts]


@pytest.mark.parametrize(("frame", "column"), [(STEADY, "load"), (TABLE, "x1")])
def test_an_incident_is_one_alert_and_one_that_comes_back_is_another(watching, frame, column):
    faulty = with_faults(frame, column, (1500, 25, 12), (1900, 400, -15), (3000, 25, 12))
    alerts = raised(watching, faulty, each=500)
    assert rows_of(alerts) == [1500, 1900, 3000]
    assert all(column in each["reasons"][0]["text"] for each in alerts)
    assert [each["reference"].rpartition("-")[2] for each in alerts] == ["1501", "1901", "3001"]
    assert all(each["one_in"] > 10_000 for each in alerts)


def hosts(count=4, rows=700):
    frames = [
        STEADY[:rows].with_columns(load=10 * n + cloud(rows, 1, n)["x0"], host=pl.lit(f"h{n:02}"))
        for n in range(count)
    ]
    return pl.concat(frames).sort("at", "host")


GROUPED = with_faults(hosts(), "load", (1501, 1, 15), (2202, 1, -9)).filter(
    ~((pl.col("host") == "h01") & ROW.is_between(1800, 2000))
)


@pytest.mark.parametrize(
    "frame",
    [
        with_faults(STEADY[:2600], "load", (1240, 30, 3), (1990, 30, 9), (2300, 1, 6)),
        with_faults(TABLE[:2600], "x1", (1240, 30, 7), (1990, 30, -9), (2300, 1, 8)),
        GROUPED,
    ],
    ids=["series", "table", "groups"],
)
def test_the_same_rows_raise_the_same_alerts_however_they_are_split(watching, frame):
    whole, *split = (raised(watching, frame, each=each) for each in (None, 37, 250))
    told = [
        [(a["raised_by"], a["row_id"], a["kind"]) for a in alerts] for alerts in (whole, *split)
    ]
    assert len(whole) >= 3 and told[0] == told[1] == told[2]


def test_a_group_that_stops_is_one_alert_though_it_resumes(watching):
    [alert] = [each for each in raised(watching, GROUPED, each=100) if each["kind"] == "silence"]
    assert alert["values"]["host"] == "h01" and 1800 < int(alert["raised_by"]) < 1830
    assert "host “h01” has had no reading" in alert["reasons"][0]["text"]


def test_machines_that_each_send_an_hour_at_once_are_not_silent(watching):
    frame = hosts()
    session = watching.watch(frame[:1200])
    for start in range(1200, 1600, 48):
        for own in frame[start : start + 48].partition_by("host"):
            watching.append(session, own).expect(201)
        assert not watching.alerts(session)


def test_a_series_that_falls_silent_raises_one_alert_by_the_clock(watching):
    session = watching.watch(STEADY[:1000], silent_seconds=1)
    watching.append(session, STEADY[1000:1010]).expect(201)
    [alert] = eventually(lambda: watching.alerts(session))
    assert (alert["kind"], alert["row_id"]) == ("silence", "1010")
    watching.delete(f"{session}/watches/{alert['watch_id']}").expect(204)
    assert watching.get(f"{session}/alerts")["total"] == 1


def test_the_clock_follows_the_pace_and_the_resumption_is_no_second_alert(watching):
    quick = STEADY.with_columns(at=pl.col("at").first() + pl.duration(seconds=ROW))
    session = watching.watch(quick[:1000])
    eventually(lambda: watching.alerts(session))
    watching.append(session, quick[1030:1040]).expect(201)
    assert [each["row_id"] for each in watching.alerts(session)] == ["1000"]


@pytest.mark.parametrize(("frame", "column"), [(STEADY, "load"), (TABLE, "x1")])
def test_a_false_positive_quiets_its_like_but_not_what_is_much_worse(watching, frame, column):
    faulty = with_faults(frame, column, (2100, 2, 12), (2500, 2, 12), (2900, 2, -12), (3300, 2, 40))
    session = watching.watch(faulty[:2000])
    watching.append(session, faulty[2000:2200]).expect(201)
    watching.label(session, watching.alerts(session)[0]["row_id"], FP)
    watching.append(session, faulty[2200:]).expect(201)
    assert rows_of(watching.alerts(session)) == [2100, 2900, 3300]


def test_a_dismissed_blip_does_not_quiet_a_fault_that_lasts(watching):
    faulty = with_faults(STEADY, "load", (2100, 1, 12), (2500, 200, 12))
    session = watching.watch(faulty[:2102])
    watching.label(session, 2101, FP)
    watching.append(session, faulty[2102:]).expect(201)
    [row] = rows_of(watching.alerts(session))
    assert 2500 <= row < 2560


def test_a_confirmed_row_makes_its_like_worth_an_alert(watching):
    faulty = TABLE.with_columns(
        x1=pl.when(ROW.is_in([500, 2500])).then(4.0).otherwise(pl.col("x1").clip(-2.5, 2.5))
    )
    faulty = faulty.with_columns(
        x1=pl.when(ROW < 2000).then(TABLE["x1"] * (ROW != 500) + 4.0 * (ROW == 500)).otherwise("x1")
    )
    plain, taught = watching.watch(faulty[:2000]), watching.watch(faulty[:2000])
    watching.label(taught, 501, TP)
    for session in (plain, taught):
        watching.append(session, faulty[2000:2600]).expect(201)
    assert (rows_of(watching.alerts(plain)), rows_of(watching.alerts(taught))) == ([], [2500])


def test_a_flood_becomes_one_summary(watching):
    frame = with_faults(hosts(40, 300), "load", (40 * 250, 40 * 5, 30))
    alerts = raised(watching, frame, 40 * 200)
    assert [each["kind"] for each in alerts] == ["anomaly"] * 5 + ["flood"]
    assert alerts[-1]["stands_for"] == 35


def test_mutes_and_conditions_apply_and_each_watch_sees_only_later_rows(watching):
    frame = with_faults(hosts(), "load", *((1600 + 201 * n, 1, 30) for n in range(5)))
    session = watching.watch(frame[:1200])
    mute = {"where": [{"column": "host", "op": "eq", "value": "h01"}]}
    watching.post(f"{session}/mutes", mute).expect(201)
    watching.append(session, frame[1200:1700]).expect(201)
    only = {"where": [{"column": "host", "op": "eq", "value": "h00"}]}
    second = watching.post(f"{session}/watches", only).expect(201)["id"]
    watching.append(session, frame[1700:]).expect(201)
    alerts = watching.alerts(session)
    assert rows_of(each for each in alerts if each["watch_id"] != second) == [
        1600,
        2002,
        2203,
        2404,
    ]
    assert rows_of(each for each in alerts if each["watch_id"] == second) == [2404]
    later = watching.get(f"{session}/alerts", after=alerts[1]["id"], offset=1, limit=1)
    assert (later["items"], later["total"]) == (alerts[3:4], 3)
    watching.call("GET", f"{session}/alerts", after="x").refused(422, "after")


def test_a_chosen_level_raises_about_its_share(watching):
    assert 20 <= len(raised(watching, cloud(14_000), 10_000, one_in=100)) <= 80


def test_a_new_kind_of_event_raises_an_alert_even_in_a_small_table(watching):
    levels = ["INFO", "WARNING"] * 150 + ["FATAL", "INFO"]
    frame = pl.DataFrame({"level": levels, "took": np.abs(cloud(302, 1)["x0"])})
    assert rows_of(raised(watching, frame, 200)) == [300]


def test_a_new_group_is_watched_after_a_rebuild_that_no_one_asked_for(watching):
    frame = hosts().filter((pl.col("host") != "h03") | (ROW > 1600))
    frame = shifted(frame, "load", [frame.height - 41], 30)
    [alert] = raised(watching, frame, 1200, 100)
    assert alert["values"]["host"] == "h03"


def test_a_session_grows_into_new_models_with_its_claims_and_references(watching):
    session = watching.watch(TABLE[:500])
    [claimed] = watching.post(f"{session}/claims", {"reviewer": "desk"}).expect(201)["items"]
    watching.append(session, TABLE[500:]).expect(201)
    watching.alerts(session)
    assert watching.get(session)["fitted_rows"] == 2000
    assert watching.get(f"{session}/claims")["items"][0]["row_id"] == claimed["row_id"]
    metrics = watching.get("/metrics").decode()
    assert f'oddsift_backlog_rows{{session="{session.rpartition("/")[2]}"}} 0.0' in metrics


def test_drift_brings_a_rebuild_before_the_rows_have_doubled(watching):
    session = watching.watch(TABLE[:2000])
    watching.append(session, shifted(TABLE, "x1", slice(None), 1)[2000:2600]).expect(201)
    watching.alerts(session)
    assert watching.get(session)["fitted_rows"] == 2500


def test_a_series_is_rebuilt_once_it_can_show_its_week(watching):
    frame = readings(days=23, minutes=2).with_columns(
        load=np.random.default_rng(0).normal(size=16_560)
    )
    session = watching.watch(frame[:12_000])
    watching.append(session, frame[12_000:]).expect(201)
    watching.alerts(session)
    assert watching.get(session)["fitted_rows"] == 15_000


def test_a_rebuild_does_not_take_a_long_incident_for_normal(watching):
    faulty = with_faults(TABLE, "x1", (1200, 300, 15), (2500, 2, 15), (3500, 1, 15))
    alerts = raised(watching, faulty, each=500, one_in=10**7)  # So that none is by chance.
    assert rows_of(alerts) == [1200, 2500, 3500]


@pytest.mark.parametrize(("frame", "column"), [(STEADY, "load"), (TABLE, "x1")])
def test_an_incident_that_gets_far_worse_at_its_start_is_told_again(watching, frame, column):
    faulty = with_faults(frame[:1900], column, (1500, 3, 10), (1503, 20, 5000))
    assert rows_of(raised(watching, faulty)) == [1500, 1503]


def test_a_job_that_spikes_at_about_the_same_time_each_day_is_told_only_twice(watching):
    frame = readings(days=12, minutes=5).with_columns(
        load=np.random.default_rng(0).normal(size=3456)
    )
    spikes = [2100, 2390, 2675, 2966, 3100]
    assert rows_of(raised(watching, shifted(frame, "load", spikes, 30), 2000)) == [2100, 2390, 3100]


def test_a_rise_that_turns_into_a_deeper_drop_is_told_again(watching):
    faulty = with_faults(STEADY[:1900], "load", (1500, 20, 15), (1520, 5, -40))
    assert rows_of(raised(watching, faulty)) == [1500, 1520]


def test_a_column_that_goes_empty_is_one_alert(watching):
    [alert] = raised(watching, TABLE[:1600].with_columns(x2=pl.when(ROW < 1300).then("x2")))
    assert alert["row_id"] == "1301" and "x2 is empty" in alert["reasons"][0]["text"]


def test_a_muted_group_does_not_hide_the_silence_of_the_others(watching):
    session = watching.watch(hosts()[:1200], silent_seconds=1)
    mute = {"where": [{"column": "host", "op": "eq", "value": "h03"}]}
    watching.post(f"{session}/mutes", mute).expect(201)
    [alert] = eventually(lambda: watching.alerts(session))
    assert (alert["kind"], alert["values"]["host"]) == ("silence", "h02")


def test_a_group_that_joins_late_takes_the_daily_pattern_of_the_others(watching):
    daily = 10 * (pl.col("at").dt.epoch("s") * (2 * np.pi / 86_400)).sin()
    frame = hosts(rows=1500).with_columns(pl.col("load") + daily)
    frame = frame.filter((pl.col("host") != "h03") | (ROW > 4040))
    assert not raised(watching, frame, fitted=3000)
