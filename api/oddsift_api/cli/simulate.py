"""`oddsift simulate`."""

import json
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from oddsift_api.cli.options import EXISTING_FILE, output_option, progress_bar, with_read_options

if TYPE_CHECKING:
    from oddsift_core.tables import ReadOptions

_SHOWN = {"discovery": ".3f", "recall": ".3f", "precision_at_budget": ".3f", "effort": ".1f"}
_SHOWN |= dict.fromkeys(("variety", "coverage", "bulk_precision"), ".3f")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=EXISTING_FILE)
@click.option("--truth", metavar="COLUMN", help="The known labels.")
@click.option(
    "--kinds",
    metavar="COLUMN",
    help="Each anomaly's kind. Adds variety, coverage and precision in bulk.",
)
@click.option("--positive", multiple=True, metavar="VALUE", help="A truth that means an anomaly.")
@click.option("--strategy", "strategies", multiple=True, metavar="NAME", help="All by default.")
@click.option("--budget", default=100, show_default=True, type=click.IntRange(1))
@click.option("--seeds", default=3, show_default=True, type=click.IntRange(1))
@click.option("--group-duplicates", is_flag=True, help="Let one review cover identical rows.")
@output_option("--output", "Write the figures to a .json file, with the curves, or a .csv file.")
@output_option("--plot", "Draw the curves and their areas in a .png, .svg or .pdf file.")
@with_read_options
def simulate(
    files: tuple[Path, ...],
    truth: str | None,
    kinds: str | None,
    positive: tuple[str, ...],
    strategies: tuple[str, ...],
    budget: int,
    seeds: int,
    group_duplicates: bool,
    output: Path | None,
    plot: Path | None,
    read_options: "ReadOptions",
) -> None:
    """Compare strategies by replaying known labels."""
    if not (truth or kinds):
        raise click.UsageError("Name the known labels with --truth, --kinds or both.")
    _check_outputs(output, plot)
    from oddsift_core.evaluation import kinds as by_kind
    from oddsift_core.evaluation import simulation
    from oddsift_core.model.settings import ModelSettings
    from oddsift_core.strategies import STRATEGIES

    trials = [
        ModelSettings.of(strategy=strategy, seed=seed, group_duplicates=group_duplicates)
        for strategy, seed in product(dict.fromkeys(strategies or STRATEGIES), range(seeds))
    ]
    names = [path.name for path in files]
    runs: dict[tuple[str, str], list[simulation.Run]] = {}
    kind_runs: dict[tuple[str, str], list[by_kind.KindsRun]] = {}
    with progress_bar() as progress:
        task = progress.add_task("", total=len(files) * len(trials))
        for path in files:
            name = path.name if names.count(path.name) == 1 else str(path)
            progress.update(task, description=name)
            with path.open("rb") as file:
                table, known = simulation.read_without(
                    file, [*filter(None, [truth, kinds])], read_options
                )
            told = simulation.anomalies_in(known[0], positive) if truth else None
            numbers = by_kind.kinds_in(known[-1], told)
            for settings in trials:
                run = simulation.simulate(table, numbers != by_kind.NORMAL, settings, budget)
                runs.setdefault((name, settings.strategy), []).append(run)
                if kinds:
                    varied = by_kind.simulate_kinds(table, numbers, settings, budget)
                    kind_runs.setdefault((name, settings.strategy), []).append(varied)
                progress.advance(task)
    results = simulation.summarise(runs)
    for result, own in zip(results, kind_runs.values(), strict=False):
        result |= by_kind.kind_figures(own)
    report(results, output, plot)


def report(results: list[dict[str, Any]], output: Path | None, plot: Path | None) -> None:
    import polars as pl

    from oddsift_api.cli.terminal import print_table
    from oddsift_core.reports.export import spreadsheet_safe

    figures = pl.DataFrame(results).drop("precision_curve", "effort_curve")
    shown, styles = figures.to_dicts(), {n: s for n, s in _SHOWN.items() if n in figures.columns}
    if figures["dataset"].n_unique() > 1:
        means = figures.group_by("strategy", maintain_order=True).agg(pl.col(*styles).mean())
        shown += means.with_columns(dataset=pl.lit("mean")).to_dicts()
    print_table(
        ["dataset", "strategy", *(name.replace("_at_budget", "@b") for name in styles)],
        [
            [
                row["dataset"],
                row["strategy"],
                *("" if row[n] is None else format(row[n], style) for n, style in styles.items()),
            ]
            for row in shown
        ],
    )
    if output and output.suffix == ".json":
        output.write_text(json.dumps(results), "utf-8")
    elif output:
        spreadsheet_safe(figures).write_csv(output)
    if plot:
        from oddsift_core.evaluation.plots import plot_results

        plot_results(results, plot)


def _check_outputs(output: Path | None, plot: Path | None) -> None:
    if output and output.suffix not in (".json", ".csv"):
        raise click.BadParameter("it must end in .json or .csv.", param_hint="--output")
    if plot and plot.suffix not in (".png", ".svg", ".pdf"):
        raise click.BadParameter("it must end in .png, .svg or .pdf.", param_hint="--plot")
    if plot and not find_spec("matplotlib"):
        raise click.UsageError("--plot needs matplotlib. Install it: pip install matplotlib")
