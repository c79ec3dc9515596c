"""`oddsift review`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from oddsift_api.cli.files import replacing
from oddsift_api.cli.options import (
    EXISTING_FILE,
    output_option,
    progress_bar,
    with_read_options,
    with_services,
)

if TYPE_CHECKING:
    from oddsift_api.services import Services
    from oddsift_core.tables import ReadOptions


@click.command()
@click.argument("file", type=EXISTING_FILE)
@output_option(
    "--output", "For the labelled rows: .csv, .jsonl or .parquet.  [default: FILE-labels.csv]"
)
@click.option("--strategy", metavar="NAME", default="adaptive", show_default=True)
@click.option("--detector", metavar="NAME", default="auto", show_default=True)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option(
    "--order",
    type=click.Choice(["varied", "likeliest"]),
    default="varied",
    show_default=True,
    help="varied looks for kinds of anomaly that are not yet confirmed.",
)
@with_read_options
@with_services
def review(
    services: "Services",
    file: Path,
    output: Path | None,
    read_options: "ReadOptions",
    order: str,
    **choices: Any,
) -> None:
    """Review a table in the terminal. The same file and options resume where you stopped."""
    from oddsift_api.cli.review_loop import review_in_terminal
    from oddsift_api.services.idempotency import digest_of
    from oddsift_core.review.labels import LABELS

    chosen, output = output, output or file.with_name(f"{file.stem}-labels.csv")
    file_format: Any = output.suffix.removeprefix(".")
    if file_format not in ("csv", "jsonl", "parquet") or output.resolve() == file.resolve():
        raise click.BadParameter(
            "name another .csv, .jsonl or .parquet file.", param_hint="--output"
        )
    with progress_bar() as progress, file.open("rb") as source:
        task = progress.add_task(f"Reading {file.name}", total=None)
        dataset = services.datasets.create(
            source, read_options, name=file.name, keyed_by_content=True
        )
        progress.update(task, description="Building the model", total=1)
        session_id = services.sessions.create_now(
            dataset.id,
            lambda share: progress.update(task, completed=share),
            request_key=digest_of(dataset.request_digest, choices),
            **choices,
        )
    services.sessions.change(session_id, order=order)
    # Another version of the file has a session of its own, whose labels must not be replaced.
    own = output.with_stem(f"{output.stem}-{session_id[-8:]}")
    is_taken = output.exists() and not services.sessions.get(session_id).version
    if not chosen and (is_taken or own.exists()):
        output = own
    try:
        review_in_terminal(services, session_id, dataset)
    finally:
        if services.sessions.get(session_id).version:
            with replacing(output) as target:
                target.writelines(services.results.export(session_id, file_format, LABELS))
            click.echo(f"Your labels are in {output}. Run the same command to go on.")
