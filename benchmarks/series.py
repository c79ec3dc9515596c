"""How many known incidents a default session touches, in a folder of time series.

The folder holds CSV files with a `timestamp` column, and a windows.json that gives each file's
incidents as [start, end] pairs. A served row counts if its own time lies in a window.
"""

import json
from datetime import datetime
from pathlib import Path

import click

from oddsift_core.model.settings import ModelSettings
from oddsift_core.ranking import Ranking
from oddsift_core.review import Review
from oddsift_core.tables import read_table


def labelled_series(folder: Path) -> dict[Path, list[list[datetime]]]:
    return {
        folder / name: [list(map(datetime.fromisoformat, window)) for window in written]
        for name, written in json.loads((folder / "windows.json").read_text()).items()
    }


def reviews_until_touched(path: Path, windows: list[list[datetime]], seed: int) -> list[int | None]:
    with path.open("rb") as file:
        table = read_table(file)
    review = Review(Ranking.build(table, ModelSettings.of(seed=seed)))
    touched: dict[int, int] = {}
    for count in range(1, 11):
        [(row, _)] = review.top()
        time = table.frame["timestamp"][row]
        inside = [n for n, (start, end) in enumerate(windows) if start <= time <= end]
        touched = dict.fromkeys(inside, count) | touched
        review.label(row, "true_positive" if inside else "false_positive")
    return [touched.get(number) for number in range(len(windows))]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seeds", default=3)
def main(folder: Path, seeds: int) -> None:
    for seed in range(seeds):
        needed = []
        for path, windows in labelled_series(folder).items():
            needed += (own := reviews_until_touched(path, windows, seed))
            print(f"  {path.name}: touched at reviews {own}")
        within = {most: sum(bool(n and n <= most) for n in needed) for most in (3, 5, 10)}
        print(f"seed {seed}: of {len(needed)} windows, touched within so many reviews: {within}")


if __name__ == "__main__":
    main()
