"""Variety, coverage and precision in bulk, beside coniferest's AADForest.

Each CSV file has a `kind` column that names the row's kind of anomaly or says normal. A simulated
reviewer makes 100 decisions, and says only true or false positive.
"""

from pathlib import Path

import click
import numpy as np
import polars as pl
from joblib import Parallel, delayed

from benchmarks.quality import BUDGET, peers_order
from benchmarks.support import markdown
from oddsift_core.evaluation.kinds import NORMAL, KindsRun, kind_figures, kinds_in, simulate_kinds
from oddsift_core.evaluation.simulation import answer
from oddsift_core.model.settings import ModelSettings
from oddsift_core.ranking import Ranking
from oddsift_core.review import Review
from tests.support.tables import table_of

METHODS = ["varied, with look-alikes", "likeliest", "AADForest"]


def run(method: str, frame: pl.DataFrame, seed: int) -> KindsRun:
    kinds, frame = kinds_in(frame["kind"]), frame.drop("kind")
    if method == "AADForest":
        x = frame.to_dummies(pl.selectors.string()).to_numpy().astype(float)
        return KindsRun(
            kinds, peers_order(method, np.ascontiguousarray(x), kinds != NORMAL, seed), []
        )
    table, settings = table_of(frame), ModelSettings.of(seed=seed, group_duplicates=False)
    if method == "likeliest":
        review = Review(Ranking.build(table, settings))
        return KindsRun(kinds, answer(review, kinds != NORMAL, BUDGET), [])
    return simulate_kinds(table, kinds, settings, BUDGET)


def cell(runs: list[KindsRun]) -> str:
    return " / ".join(f"{each:.3f}" for each in kind_figures(runs).values() if each is not None)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=3, show_default=True)
def main(folder: Path, seeds: int) -> None:
    runs = {}
    for path in sorted(folder.glob("*.csv*")):
        frame = pl.read_csv(path, infer_schema_length=None)
        runs[path.name.split(".")[0]] = [
            Parallel(-1)(delayed(run)(method, frame, seed) for seed in range(seeds))
            for method in METHODS
        ]
    by_method = zip(*runs.values(), strict=True)
    runs["**mean**"] = [[each for own in datasets for each in own] for datasets in by_method]
    print(markdown(["dataset", *METHODS], [[name, *map(cell, own)] for name, own in runs.items()]))


if __name__ == "__main__":
    main()
