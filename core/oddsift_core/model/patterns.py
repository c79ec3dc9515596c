"""Rows that show one pattern across rows, such as a repeat or a burst, are one case."""

from itertools import compress
from typing import cast

import numpy as np
import polars as pl

from oddsift_core.features import FeatureMap
from oddsift_core.features.across_rows.base import AcrossRows
from oddsift_core.features.across_rows.parties import Among, Parties
from oddsift_core.features.columns import Columns
from oddsift_core.features.free_text import FreeText, masked
from oddsift_core.numeric.groups import numbered_groups
from oddsift_core.numeric.jit import Flags, Floats, Keys, Matrix
from oddsift_core.reasons.reasoner import Reasoner
from oddsift_core.series.trail import Trail
from oddsift_core.tables.fingerprints import fingerprints

_NOISE, _NOTABLE = 1e-3, 0.5  # Surprises, in nats.
_AGAIN = 5  # Times.
_STANDS_OUT = 1.0  # In standard deviations.


def with_patterns(
    keys: Keys,
    alone: Keys,
    feature_map: FeatureMap,
    reasoner: Reasoner,
    columns: Columns,
    features: Matrix,
) -> Keys:
    """Return the rows' keys once they have joined their patterns. `alone` differs in every row."""
    cues = [feature_map.features[position] for position in feature_map.cues.positions]
    if not any(each.gathers for each in cues):
        return keys
    shown = np.array([each.follows_the_past for each in cues])
    rows = np.flatnonzero(feature_map.cues.summed(features, shown.astype(np.float32)) > _NOISE)
    cued = features[rows]
    surprises = feature_map.cues(cued)
    # Copies of a row on other days do not share its history.
    historic = rows[(surprises[:, shown] > _NOTABLE).any(axis=1)]
    keys = keys.copy()
    keys[historic] = alone[historic]
    gathers = np.array([each.gathers for each in cues])
    claims = np.where((surprises > _NOISE) & (gathers > 0), surprises + gathers, 0)
    joins = claims.any(axis=1) & ~_stand_out(feature_map, reasoner, cued)
    rows, claims = rows[joins], claims[joins]
    among = cast(Parties, feature_map.parties).among(columns)
    best = claims.argmax(axis=1)
    for cue in np.unique(best).tolist():
        own, position = rows[best == cue], int(feature_map.cues.positions[cue])
        keys[own] = _case_keys(feature_map, position, among)[own]
    return keys


def with_repeated_messages(
    keys: Keys,
    kinds: Keys,
    feature_map: FeatureMap,
    telling: pl.DataFrame,
    columns: Columns,
    features: Matrix,
) -> Keys:
    """A rare message that comes again and again within an hour is one case, whatever its numbers
    and ids. Its other `telling` columns must agree."""
    encoders = map(feature_map.encoder_at, positions := feature_map.cues.positions.tolist())
    is_wording = np.array([isinstance(each, FreeText) for each in encoders], np.float32)
    times = columns.frame.select(feature_map.time_names).select(pl.col(pl.Datetime))
    if not (is_wording.any() and times.width):
        return keys
    rows = np.flatnonzero(feature_map.cues.summed(features, is_wording) > _NOTABLE)
    texts = {feature_map.features[n].column for n in compress(positions, is_wording)}
    alike = [masked(each) if each.name in texts else each for each in telling[rows]]
    theirs = fingerprints([*alike, times[rows].to_series().dt.truncate("1h")], kinds[rows])
    groups, keys = numbered_groups(theirs), keys.copy()
    is_repeated = np.bincount(groups)[groups] >= _AGAIN
    keys[rows[is_repeated]] = theirs[is_repeated]
    return keys


def with_earlier_rows(keys: Keys, feature_map: FeatureMap, trail: Trail, surprises: Floats) -> Keys:
    """An appended pattern shows only in its later rows. Have the earlier ones join it, unless
    they are odder than it is."""
    among, is_free = Among(trail, slice(None), sees_all=False), np.ones(len(keys), bool)
    gathering = [n for n, each in enumerate(feature_map.features) if each.gathers]
    joined = keys.copy()
    for position in sorted(gathering, key=lambda n: -feature_map.features[n].gathers):
        theirs = _case_keys(feature_map, position, among)
        if (shows := is_free & (keys == theirs)).any():
            groups, oddest = numbered_groups(theirs), np.full(len(keys), -np.inf)
            np.maximum.at(oddest, groups[shows], surprises[shows])
            joins = is_free & (surprises <= oddest[groups] + _STANDS_OUT)
            joined[joins], is_free = theirs[joins], is_free & ~joins
    return joined


def _case_keys(feature_map: FeatureMap, position: int, among: Among) -> Keys:
    encoder = cast(AcrossRows, feature_map.encoder_at(position))
    with np.errstate(invalid="ignore"):
        return encoder.case_keys(feature_map.features[position], among)


def _stand_out(feature_map: FeatureMap, reasoner: Reasoner, features: Matrix) -> Flags:
    """A row that is far odder on its own must not be lost among the others. Its amount counts
    only by its cues, since the rows of a high sum are all high."""
    strengths, amount = reasoner.strengths(features), cast(Parties, feature_map.parties).amount
    reasons = [feature_map.features[position] for position in reasoner.positions]
    strengths = strengths[:, : len(reasons)]
    shared = strengths[:, [bool(each.gathers) for each in reasons]]
    own = strengths[
        :, [not each.gathers and (each.is_cue or each.column != amount) for each in reasons]
    ]
    return np.asarray(own.max(axis=1) > shared.max(axis=1) + _STANDS_OUT)
