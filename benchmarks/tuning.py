"""How the weights of a series' evidence do on series that had no part in choosing them.

The folder is as for `benchmarks.series`. Weights are drawn at random over a wide range. Series
whose names begin alike are one family. For each family, the draws that do best on all other
families are averaged, and the average is scored on that family alone.
"""

from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np

from benchmarks.series import labelled_series, reviews_until_touched
from benchmarks.support import markdown

_WEIGHTS = [
    "level._READING_WEIGHT",
    "level._AVERAGE_WEIGHT",
    "jump._JUMP_WEIGHT",
    "new_state._VALUES_WEIGHT",
    "new_state._MISSES_WEIGHT",
]
_RANGE, _AVERAGED, _REVIEWS = (0.1, 2.0), 8, 5


def touched(series: dict[Path, list], logarithms: np.ndarray) -> list[int]:
    with ExitStack() as stack:
        for name, weight in zip(_WEIGHTS, np.exp(logarithms).tolist(), strict=True):
            stack.enter_context(patch(f"oddsift_core.features.in_time.{name}", weight))
        needed = [reviews_until_touched(*each, seed=0) for each in series.items()]
    return [sum(bool(count and count <= _REVIEWS) for count in own) for own in needed]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--draws", default=60)
def main(folder: Path, draws: int) -> None:
    series = labelled_series(folder)
    families = np.array([path.name[:3] for path in series])
    drawn = np.random.default_rng(0).uniform(*np.log(_RANGE), (draws, len(_WEIGHTS)))
    found = np.array([touched(series, each) for each in drawn])
    lines = []
    for family in np.unique(families).tolist():
        best = np.argsort(-found[:, families != family].sum(axis=1), kind="stable")[:_AVERAGED]
        own = {path: windows for path, windows in series.items() if path.name[:3] == family}
        chosen = drawn[best].mean(axis=0)
        counts = [sum(map(len, own.values())), sum(touched(own, chosen))]
        lines.append([family, *counts, np.exp(chosen).round(2).tolist()])
    lines.append(["all", *(sum(line[at] for line in lines) for at in (1, 2)), ""])
    print(markdown(["Left out", "Incidents", "Touched", "Weights"], lines))
    print(f"Draws touch {found.sum(axis=1).min()} to {found.sum(axis=1).max()} of all.")


if __name__ == "__main__":
    main()
