"""Harder variants of a labelled dataset, each aimed at one way in which a ranking can fail."""

import numpy as np
from sklearn.cluster import KMeans

MOST_ROWS = 5_000
ANOMALY_SHARE = 0.03

Dataset = tuple[np.ndarray, np.ndarray]  # Columns, and whether each row is an anomaly.


def duplicates(x: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> Dataset:
    """Four rows in five are copies, some of them of extreme but harmless rows."""
    x, truth = _cut(x, truth, MOST_ROWS // 5, rng)
    originals = rng.choice(np.flatnonzero(~truth), 60)
    copies = rng.choice(originals, 4 * len(x), p=rng.dirichlet(np.full(60, 0.5)))
    return np.vstack([x, x[copies]]), np.concatenate([truth, truth[copies]])


def binary(x: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> Dataset:
    """Each column becomes three flags, some of them rare."""
    x, truth = _cut(x, truth, MOST_ROWS, rng)
    flags = [column > np.quantile(column, rng.beta(0.6, 0.6)) for column in x.T for _ in range(3)]
    return np.column_stack(flags).astype(float), truth


def irrelevant(x: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> Dataset:
    """Three shuffled columns come with each real one."""
    x, truth = _cut(x, truth, MOST_ROWS, rng)
    return np.hstack([x, rng.permuted(np.tile(x, 3), axis=0)]), truth


def inside(x: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> Dataset:
    """The anomalies are one ordinary cluster of the normal rows, thinned out."""
    x, _ = _cut(x[~truth], truth[~truth], MOST_ROWS, rng)
    clusters = KMeans(12, n_init=1, random_state=0).fit_predict(z_scored(x))
    truth = clusters == np.argsort(np.bincount(clusters))[-5]
    return _cut(x, truth, MOST_ROWS, rng)


def two_kinds(x: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> Dataset:
    """Five harmless kinds of row are more extreme than the anomalies that matter."""
    x, truth = _cut(x, truth, MOST_ROWS, rng)
    harmless = x[rng.choice(np.flatnonzero(~truth), len(x) // 25)]
    for kind in np.array_split(harmless, 5):
        columns = rng.choice(x.shape[1], max(1, x.shape[1] // 3), replace=False)
        shift = rng.choice([-5, 5], len(columns)) * rng.uniform(0.7, 1.3, (len(kind), 1))
        kind[:, columns] += shift * x[:, columns].std(axis=0)
    return np.vstack([x, harmless]), np.concatenate([truth, np.zeros(len(harmless), bool)])


def small(x: np.ndarray, truth: np.ndarray, rng: np.random.Generator) -> Dataset:
    """A few hundred rows, with about a dozen anomalies."""
    return _cut(x, truth, 400, rng)


STRESSES = [duplicates, binary, irrelevant, inside, two_kinds, small]


def stressed(datasets: dict[str, Dataset]) -> dict[str, Dataset]:
    """Give each dataset one of the stresses, in turn."""
    variants = {}
    for number, (name, dataset) in enumerate(datasets.items()):
        stress, rng = STRESSES[number % len(STRESSES)], np.random.default_rng(number)
        x, truth = stress(*dataset, rng)
        order = rng.permutation(len(x))
        variants[f"{name}+{stress.__name__}"] = (x[order], truth[order])
    return variants


def _cut(x: np.ndarray, truth: np.ndarray, rows: int, rng: np.random.Generator) -> Dataset:
    normal = rng.permutation(np.flatnonzero(~truth))[:rows]
    anomalies = rng.permutation(np.flatnonzero(truth))[: round(ANOMALY_SHARE * len(normal))]
    kept = np.concatenate([normal, anomalies])
    return x[kept], truth[kept]


def z_scored(x: np.ndarray) -> np.ndarray:
    return (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
