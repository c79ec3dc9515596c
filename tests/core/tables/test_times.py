import numpy as np
import polars as pl
import pytest

from oddsift_core.features.source import Source
from oddsift_core.tables.times import Times
from tests.support.tables import invoices, readings, table_of

HOURLY = readings(days=400, minutes=60)
AT = pl.col("at").dt
MONTHS = pl.DataFrame(
    {"at": pl.date_range(pl.date(2010, 1, 1), pl.date(2019, 12, 1), "1mo", eager=True)}
)


def with_values(frame):
    return frame.with_columns(value=np.random.default_rng(0).normal(size=frame.height))


def seconds(frame, **options):
    table = table_of(frame, **options)
    return Times.of(table).seconds(table.frame).tolist()


@pytest.mark.parametrize(
    "parts",
    [
        {"a": AT.date(), "b": AT.strftime("%H:%M")},
        {"b": AT.strftime("%I:%M:%S %p"), "a": AT.strftime("%d/%m/%Y")},
        {"a": AT.strftime("%Y%m%d"), "b": AT.strftime("%H.%M.%S"), "time_column": "a"},
        {"a": AT.date(), "b": AT.hour()},
        {"a": AT.year(), "b": AT.month(), "c": AT.day(), "d": AT.hour()},
        {"d": AT.hour(), "c": AT.day(), "b": AT.month(), "a": AT.year(), "time_column": "d"},
    ],
)
def test_a_time_in_several_columns_is_the_same_time_and_no_part_is_scored(parts):
    options = {"time_column": parts.pop("time_column", None)}
    frame = HOURLY.select("load", **parts)
    assert seconds(frame, **options) == seconds(HOURLY)
    source = Source(table_of(frame, **options))
    assert source.series and source.columns.number_names == ["load"]


@pytest.mark.parametrize("spelling", ["%Y-%m", "%m/%Y", "%b %Y", "%Y %B", "%YM%m"])
def test_a_month_is_its_first_day(spelling):
    assert seconds(with_values(MONTHS.select(AT.strftime(spelling)))) == seconds(MONTHS)


def test_quarters_and_bare_years_are_times():
    quarters, years = (
        MONTHS[::3],
        pl.DataFrame({"at": np.arange("1960", "2020", dtype="M8[Y]").astype("M8[D]")}),
    )
    assert seconds(quarters.select(pl.format("{}-Q{}", AT.year(), AT.quarter()))) == seconds(
        quarters
    )
    assert seconds(with_values(quarters.select(y=AT.year(), quarter=AT.quarter()))) == seconds(
        quarters
    )
    assert seconds(with_values(years.select(AT.year()))) == seconds(years)
    assert Source(table_of(with_values(years.select(AT.year())))).series


def test_what_only_looks_like_a_time_is_left_alone():
    rng = np.random.default_rng(0)
    cars = pl.DataFrame({"year": rng.integers(1990, 2020, 400), "doors": rng.integers(2, 6, 400)})
    codes = pl.DataFrame({"case": [f"2014-{number:02}" for number in range(1, 26)]})
    assert [Times.of(table_of(with_values(each))) for each in (cars, codes)] == [None, None]
    sensors = MONTHS.join(pl.DataFrame({"probe": range(1, 9)}), how="cross")
    assert table_of(with_values(sensors)).layout.column("probe").role == "group"
    assert table_of(invoices()[0]).layout.names("time") == ["issued"]


def test_a_later_number_is_read_in_the_unit_of_the_fitted_ones():
    table = table_of(with_values(pl.DataFrame({"t": range(0, 39_000, 100)})), time_column="t")
    assert Times.of(table).seconds(pl.DataFrame({"t": [40_000]})).tolist() == [40_000]


def test_uneven_steps_and_a_describing_category_do_not_hide_a_series():
    rng = np.random.default_rng(0)
    assert Source(table_of(HOURLY.filter(rng.random(HOURLY.height) < 0.5))).series
    described = HOURLY.with_columns(sky=rng.choice(["sun", "rain", "fog"], HOURLY.height))
    assert Source(table_of(described, group_column="sky")).series.clock.vocabulary is None


def test_an_elapsed_time_is_the_time_only_if_it_keeps_a_beat():
    ticks = np.arange(200) / 2
    assert seconds(with_values(pl.DataFrame({"time_s": ticks}))) == ticks.tolist()
    finishers = np.random.default_rng(0).exponential(size=200).cumsum()
    assert not Times.of(table_of(with_values(pl.DataFrame({"time_s": finishers}))))
