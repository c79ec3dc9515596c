"""The paper's figures for simulated reviews. Needs the `plot` extra."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

_MOST_DATASETS_APART = 4
_CURVES = {
    "precision": "precision@b (share of all anomalies found)",
    "effort": "effort (sum of 1 − cosine)",
}


def plot_results(results: list[dict[str, Any]], path: Path) -> None:
    """Draw precision@b and effort against the budget, and below them each dataset's areas."""
    datasets = list(dict.fromkeys(result["dataset"] for result in results))
    strategies = list(dict.fromkeys(result["strategy"] for result in results))
    found = {(result["dataset"], result["strategy"]): result for result in results}
    panels = {name: [name] for name in datasets}
    if len(datasets) > _MOST_DATASETS_APART:
        panels = {f"mean of {len(datasets)} datasets": datasets}
    figure = Figure(figsize=(13, 3.6 * (len(panels) + 1)), layout="constrained")
    *curve_rows, area_row = figure.subplots(len(panels) + 1, 2)
    for column, (curve, label) in enumerate(_CURVES.items()):
        for row, (title, names) in zip(curve_rows, panels.items(), strict=True):
            for strategy in strategies:
                curves = [found[name, strategy][f"{curve}_curve"] for name in names]
                mean = np.mean([each[: min(map(len, curves))] for each in curves], axis=0)
                row[column].plot(np.arange(1, len(mean) + 1), mean, label=strategy)
            row[column].set(xlabel="budget b (reviews)", ylabel=label)
            row[column].set_title(title, parse_math=False)
            row[column].grid(alpha=0.3)
        width = 0.8 / len(strategies)
        for number, strategy in enumerate(strategies):
            areas = [found[name, strategy][f"{curve}_area"] for name in datasets]
            area_row[column].bar(
                np.arange(len(datasets)) + (number + 0.5) * width - 0.4, areas, width
            )
        tilt = {"rotation": 50, "ha": "right"} if len(datasets) > _MOST_DATASETS_APART else {}
        area_row[column].set_xticks(range(len(datasets)), datasets, parse_math=False, **tilt)
        area_row[column].set_ylabel(f"area under {curve} (mean height)")
    figure.legend(
        *curve_rows[0][0].get_legend_handles_labels(), loc="outside upper center", ncols=7
    )
    figure.savefig(path, dpi=80)
