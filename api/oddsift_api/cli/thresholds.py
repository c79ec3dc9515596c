"""`oddsift thresholds`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from oddsift_api.cli.options import EXISTING_FILE, with_read_options

if TYPE_CHECKING:
    from oddsift_core.tables import ReadOptions


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.option("--column", required=True, metavar="COLUMN")
@click.option(
    "--alpha",
    default=0.05,
    show_default=True,
    type=click.FloatRange(1e-12, 1, max_open=True),
    help="The chance of any false alarm in the whole column.",
)
@click.option(
    "--side", default="both", show_default=True, type=click.Choice(["upper", "lower", "both"])
)
@click.option(
    "--distribution", default="auto", show_default=True, help="Such as poisson or normal."
)
@click.option("--by", metavar="COLUMN", help="Or hour_of_week: each gets its own limits.")
@click.option(
    "--limit", default=20, show_default=True, type=click.IntRange(0), help="Outliers to list."
)
@click.option("--json", "as_json", is_flag=True, help="Print what the API would answer.")
@with_read_options
def thresholds(file: Path, as_json: bool, read_options: "ReadOptions", **request: Any) -> None:
    """Say what is normal for a column, and list the rows outside that."""
    from oddsift_api.cli.terminal import print_table, printable
    from oddsift_core.tables import read_table
    from oddsift_core.thresholds import normal_range

    with file.open("rb") as source:
        report = normal_range(read_table(source, read_options), **request)
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(report), indent=2))
        return
    click.echo(printable(f"{report.summary} Fitted distribution: {report.distribution}."))
    by = [request.get("by") or "group"] * bool(report.groups)
    print_table(
        [*by, "rows", "lower", "upper", "distribution", "outliers"],
        [
            [
                each.group,
                each.rows,
                *("" if end is None else f"{end:.6g}" for end in (each.lower, each.upper)),
                each.distribution,
                each.outlier_count,
            ]
            for each in report.groups
        ],
    )
    print_table(
        ["row", request["column"], "tail probability", *by],
        [
            [
                each.row_id,
                each.value,
                f"{each.tail_probability:.2g}",
                *[each.group] * len(by),
            ]
            for each in report.outliers
        ],
    )
