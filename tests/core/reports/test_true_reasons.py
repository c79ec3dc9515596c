"""Every claim of every kind of sentence is worked out again from the table."""

import calendar
import re
from collections import Counter
from datetime import timedelta
from statistics import median

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsift_core.ranking import Ranking
from oddsift_core.reports.explanation import explanations
from oddsift_core.review import Review
from tests.support.events import ledger, log_lines, logins
from tests.support.tables import readings, shifted, table_of

NUMBER, WHO = r"-?[\d,]+(?:\.\d+)?", r"\w+ “[^”]*”(?: with \w+ “[^”]*”)?"
TREND = r"(?: The readings up to it run \w+\.| It has not moved like .*| It left its .*\.)?"
CLAIMS = {}


def claim(pattern):
    spelled = pattern.replace("#", f"({NUMBER})").replace("@", f"({WHO})")
    return lambda check: CLAIMS.setdefault(re.compile(spelled), check)


class Case:
    """A row, the fitted rows, and the rows that it saw, itself included."""

    def __init__(self, frame, fitted, number):
        frame = frame.with_row_index("n")
        self.row, self.fitted = frame.row(number, named=True), frame[:fitted]
        self.whole, self.seen, self.time = frame, frame[: max(fitted, number + 1)], frame.columns[1]
        self.related = None

    def of(self, who):
        named = dict(re.findall(r"(\w+) “([^”]*)”", who))
        assert all(self.row[name] == value for name, value in named.items())
        return self.seen.filter(**named)

    def periods(self, rows, unit):
        starts = rows[self.time].cast(pl.Datetime("us")).dt.truncate(f"1{unit[0]}")
        return starts, starts[rows["n"].index_of(self.row["n"])]

    def refers_to(self, rows):
        self.related = [n for n in rows["n"] if n != self.row["n"]]


@claim(
    r"(\w+) is #, (above|below|at) the typical #( for [^.;]*| where .*?)?"
    rf"(?:; # of # rows are as large(?: in size)?)?\.{TREND}"
)
def versus(case, name, value, side, typical, where, count, rows):
    assert value == case.row[name] and np.sign(value - typical) == ["at", "above", "below"].index(
        side
    ) - 3 * (side == "below")
    assert case.whole[name].min() <= typical <= case.whole[name].max()
    if not where or (where.startswith(" for") and "time" not in where):
        own = case.fitted.filter(
            **dict(re.findall(r"(\w+) “([^”]*)”", where or "")) or {"n": pl.col("n")}
        )[name]
        low, high = (own.quantile(0.5, way) for way in ("lower", "higher"))
        assert low - abs(low) / 1000 <= typical <= high + abs(high) / 1000
    if rows:
        assert (count, rows) == ((case.fitted[name].abs() >= abs(value)).sum(), case.fitted.height)


@claim(rf"(\w+) is #\.{TREND}")
def bare(case, name, value):
    assert value == case.row[name]


@claim(r"(\w+) is empty, as in # of # rows\.")
def gap(case, name, count, rows):
    assert (None, count, rows) == (
        case.row[name],
        case.fitted[name].null_count(),
        case.fitted.height,
    )


@claim(r"(\w+) is “([^”]*)”, (?:new|seen in # of # rows)(?:; the commonest is “([^”]*)”)?\.")
def category(case, name, value, count, rows, commonest):
    counts = Counter(case.fitted[name])
    assert (value, count or 0) == (case.row[name], counts[value]) and rows in (
        None,
        case.fitted.height,
    )
    assert counts[commonest or value] == max(counts.values())


@claim(
    r"(\w+) is “([^”]*)”, as in # of # rows with (\w+) “([^”]*)”"
    r"(?:; the commonest is “([^”]*)”, in #)?\."
)
def pair(case, name, value, count, rows, other, its, commonest, most):
    counts = Counter(case.fitted.filter(pl.col(other) == its)[name])
    assert (value, its, count, rows) == (
        case.row[name],
        case.row[other],
        counts[value],
        counts.total(),
    )
    assert commonest is None or count < most == counts[commonest] == max(counts.values())


@claim(r"(\w+) falls (?:in the hour from (\d+):00|on a (\w+)), as do # of # rows\.")
def calendar_part(case, name, hour, weekday, count, rows):
    parts = case.whole[name].dt.weekday() if weekday else case.whole[name].dt.hour()
    own = list(calendar.day_name).index(weekday) + 1 if weekday else hour
    assert (own, count, rows) == (
        parts[case.row["n"]],
        (parts[: int(rows)] == own).sum(),
        case.fitted.height,
    )


@claim(r"(\w+) is #, a multiple of #\.")
def round_amount(case, name, value, unit):
    assert value == case.row[name] and value % unit == 0


@claim(
    r"(\w+) is #, just under #(?: in size)?: # rows are within 5% under that,"
    r" and # within 5% over\."
)
def limit(case, name, value, edge, under, over):
    amounts = case.fitted[name]
    assert 0.95 * edge <= value == case.row[name] < edge
    assert under == amounts.is_between(0.95 * edge, edge, "left").sum()
    assert over == amounts.is_between(edge, 1.05 * edge, "right").sum()


@claim(r"(\w+) # occurs (?:twice|# times) (?:that day|within # days?) for @\.")
def repeat(case, name, value, times, days, who):
    rows = case.of(who).filter(pl.col(name) == value)
    starts, own = case.periods(rows, "day")
    case.refers_to(near := rows.filter((starts - own).abs().dt.total_days() <= (days or 0)))
    assert near.height == (times or 2)


@claim(
    r"@ has # rows that (day|hour)(?:, whose (\w+) sums to #)?"
    r"(?:; the median of its # other active \w+ is #|, and none in any other \w+)\."
)
def burst(case, who, count, unit, name, total, others, usual):
    starts, own = case.periods(rows := case.of(who), unit)
    case.refers_to(then := rows.filter(starts == own))
    assert count == then.height and (not name or total == pytest.approx(then[name].sum()))
    rest = rows.with_columns(start=starts).filter(starts != own).group_by("start")
    figures = rest.agg(figure=pl.col(name).sum() if name else pl.len())["figure"]
    assert len(figures) == (others or 0) and (not others or usual == pytest.approx(median(figures)))


@claim(r"@ (?:is in no other row|first appears that day, and has # more rows?)\.")
def newcomer(case, who, more):
    rows = case.of(who)
    assert rows.height - 1 == (more or 0) and rows[case.time].min() == case.row[case.time]


@claim(r"@ is back after # days, with # rows before\.")
def comeback(case, who, days, count):
    before = case.of(who).filter(pl.col(case.time) < case.row[case.time])
    last = case.whole[case.time].cast(pl.Date)
    assert (days, count) == ((last[case.row["n"]] - last[before["n"].max()]).days, before.height)


@claim(r"@ has its first row with @, and # rows? with # others?\.")
def pairing(case, who, partner, count, others):
    name = partner.split()[0]
    rest = case.of(who).filter(pl.col(name) != case.row[name])
    assert case.of(f"{who} {partner}")[case.time].min() == case.row[case.time]
    assert (count, others) == (rest.height, rest[name].n_unique())


@claim(r"In (\w+), the word (.*)\.")
def wording(case, name, listed):
    for word, count in re.findall(r"“(\w+)” (?:is )?in ([\d,]*\d)", listed):
        assert word in case.row[name].lower()
        has_it = case.fitted[name].str.contains(rf"(?i)(^| ){word}([ ,]|$)")
        assert has_it.sum() == int(count.replace(",", ""))


@claim(r"(\w+) has stayed at # for # readings\.")
def stuck(case, name, value, count):
    run = case.whole[name][: case.row["n"] + 1].rle()[-1]
    assert run == {"len": count, "value": value}


@claim(r"(\w+) had no reading for # (minute|hour|day)s before this\.")
def silence(case, name, length, unit):
    last = case.whole[: case.row["n"]].drop_nulls(name)[case.time][-1]
    assert length == round((case.row[case.time] - last) / timedelta(**{f"{unit}s": 1}))


def with_absences(seed):
    frame = shifted(readings(seed=seed), "load", [400, 1500], 30)
    frame[list(range(700, 730)), "load"] = frame[700, "load"]
    return frame.filter(~pl.int_range(pl.len()).is_between(1000, 1030))


def engines(seed):
    """A line through few-valued columns predicts values that they never have."""
    rng = np.random.default_rng(seed)
    cylinders = rng.choice([4, 6, 8], 1500)
    size = cylinders * 40 + rng.normal(0, 12, 1500) + 90 * (rng.random(1500) < 0.02)
    frame = pl.DataFrame(
        {"cylinders": cylinders, "size": size.round(1), "mass": rng.normal(9, 1, 1500).round(2)}
    )
    return frame.with_columns(pl.when(pl.int_range(pl.len()) % 400 > 0).then("mass"))


def with_a_limit(seed):
    frame = ledger(1500, seed)[0]
    piled = pl.Series(np.random.default_rng(seed).uniform(240, 249.9, frame.height).round(2))
    return frame.with_columns(
        paid=pl.when(pl.int_range(pl.len()) % 40 == 0).then(piled).otherwise("paid")
    )


def at_night(seed):
    frame = logins(1500, seed)[0]
    frame[700, "at"] = frame[700, "at"].replace(hour=3)
    return frame.sort("at")


TABLES = [
    with_a_limit,
    at_night,
    engines,
    lambda seed: log_lines(
        600, seed, [(50, "INFO the fan stopped"), (580, "INFO the door is open")]
    ),
    with_absences,
]


def checked(content, fitted_share):
    """Return the kinds of claim that were made."""
    table = table_of(content)
    frame, fitted, kinds = table.frame, int(fitted_share * table.frame.height), set()
    ranking = Ranking.build(type(table)(frame[:fitted], table.layout))
    if fitted < frame.height:
        later = ranking.model.encode(frame[fitted:], ranking.past())
        ranking = ranking.with_appended(ranking.model.batch(fitted, later))
    review = Review(ranking)
    rows = np.union1d(review.next_rows(120), np.arange(0, frame.height, 50)).astype(np.int32)
    own = frame[rows]
    found = explanations(
        review,
        own,
        own.to_dicts(),
        ranking.measured(rows, own),
        lambda rows: list(map(str, rows)),
        rows,
    )
    for row, reason in (
        (r, each) for r, e in zip(rows.tolist(), found, strict=True) for each in e.reasons
    ):
        text, case = reason.text.partition(" See row")[0], Case(frame, fitted, row)
        matches = [
            (check, m) for pattern, check in CLAIMS.items() if (m := pattern.fullmatch(text))
        ]
        assert matches, text
        check, match = matches[0]
        check(
            case,
            *(
                float(g.replace(",", "")) if re.fullmatch(NUMBER, g or "") else g
                for g in match.groups()
            ),
        )
        assert case.related is None or list(map(int, reason.row_ids)) == case.related[:100]
        kinds.add(check)
    return kinds


@settings(max_examples=10)
@given(st.sampled_from(TABLES), st.integers(1, 1000), st.sampled_from([0.7, 1.0]))
def test_every_claim_is_true(make, seed, fitted_share):
    assert checked(make(seed), fitted_share)


def test_these_tables_bring_out_every_kind_of_claim():
    kinds = set().union(*(checked(make(0), 0.8) for make in TABLES))
    assert kinds | {bare} == set(CLAIMS.values())
