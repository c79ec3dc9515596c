"""A finding as a sentence that is fit for a ticket."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from oddsift_core.features import FeatureMap
from oddsift_core.features.base import Columns, Feature
from oddsift_core.features.calendar import hours_and_weekdays
from oddsift_core.wording import rounded_beside, shown


@dataclass(frozen=True)
class Finding:
    feature: Feature
    row: dict[str, Any]
    frame: pl.DataFrame
    number: int  # Of the row in the frame.
    partners: Sequence[str] = ()  # The columns from which `expected` follows.
    expected: float | None = None

    @property
    def column(self) -> str:
        return self.feature.column

    @property
    def value(self) -> Any:
        return self.row[self.column]

    def columns(self) -> Columns:
        return Columns(self.frame[self.number], [])


def sentence_for(finding: Finding, feature_map: FeatureMap) -> dict[str, Any]:
    kind, encoder = finding.feature.kind, feature_map.encoder_of(finding.feature)
    against = [*finding.partners, *filter(None, [finding.feature.other])]
    if finding.partners:
        typical, text = _related(finding)
    else:
        typical, text = _WRITERS[kind](finding, encoder, feature_map)
    return {
        "column": finding.column,
        "value": finding.value,
        "typical": typical,
        "text": text,
        "against": against,
    }


def _versus(finding: Finding, typical: float | None, where: str = "") -> tuple[Any, str]:
    if finding.value is None or typical is None:
        return typical, f"{finding.column} is {shown(finding.value)}."
    typical = rounded_beside(typical, finding.value)
    relation = "above" if finding.value > typical else "below" if finding.value < typical else "at"
    text = f"{finding.column} is {shown(finding.value)}, {relation} the typical {shown(typical)}"
    return typical, f"{text}{where}."


def _number(finding: Finding, _: Any, feature_map: FeatureMap) -> tuple[Any, str]:
    return _versus(finding, feature_map.median_of(finding.column))


def _related(finding: Finding) -> tuple[Any, str]:
    where = " and ".join(f"{name} is {shown(finding.row[name])}" for name in finding.partners)
    return _versus(finding, finding.expected, f" where {where}")


def _in_group(finding: Finding, encoder: Any, feature_map: FeatureMap) -> tuple[Any, str]:
    group = finding.row[encoder.vocabulary.column]
    if (typical := encoder.typical(group)) is None:
        return _number(finding, encoder, feature_map)
    return _versus(finding, typical, f" for {encoder.vocabulary.column} {shown(group)}")


def _in_time(finding: Finding, encoder: Any, feature_map: FeatureMap) -> tuple[Any, str]:
    position = feature_map.number_names.index(finding.column)
    expected = float(encoder.expected(finding.columns(), position)[0])
    if np.isnan(expected):
        return _number(finding, encoder, feature_map)
    return _versus(finding, expected, " for this time")


def _category(finding: Finding, encoder: Any, _: FeatureMap) -> tuple[Any, str]:
    vocabulary = encoder.vocabulary
    code = vocabulary.code_of.get(finding.value)
    seen = (
        "new"
        if code is None
        else f"seen in {vocabulary.counts[code]:,} of {vocabulary.rows:,} rows"
    )
    usual = f"; the commonest is {shown(vocabulary.labels[0])}" * (code != 0)
    return vocabulary.labels[0], f"{finding.column} is {shown(finding.value)}, {seen}{usual}."


def _pair(finding: Finding, encoder: Any, _: FeatureMap) -> tuple[Any, str]:
    given = finding.row[encoder.given.column]
    usual = encoder.usual_partner(given)
    text = f"{finding.column} is {shown(finding.value)}, and {encoder.given.column} {shown(given)}"
    return usual, f"{text} usually has {shown(usual)}."


def _calendar(finding: Finding, encoder: Any, _: FeatureMap) -> tuple[Any, str]:
    if finding.value is None:
        return None, f"{finding.column} is empty."
    hours, weekdays = hours_and_weekdays(finding.columns().seconds(finding.column, local=True))
    if finding.feature.kind == "hour":
        own, counts, names = hours[0], encoder.hour_counts, [f"{hour:02}:00" for hour in range(24)]
        when = f"in the hour from {names[own]}"
    else:
        own, counts, names = weekdays[0], encoder.weekday_counts, list(calendar.day_name)
        when = f"on a {names[own]}"
    text = f"{finding.column} falls {when}, as do {counts[own]:,} of {counts.sum():,} rows."
    return names[counts[:-1].argmax()], text


_WRITERS = {
    "value": _number,
    "small": _number,
    "gap": _number,
    "in_group": _in_group,
    "in_time": _in_time,
    "rare": _category,
    "level": _category,
    "pair": _pair,
    "hour": _calendar,
    "weekday": _calendar,
}
