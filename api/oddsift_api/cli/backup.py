"""`oddsift backup` and `oddsift restore`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from oddsift_api.cli.files import replacing
from oddsift_api.cli.options import EXISTING_FILE, with_services, writable

if TYPE_CHECKING:
    from oddsift_api.services import Services


@click.command()
@click.argument("archive", type=click.Path(dir_okay=False, path_type=Path), callback=writable)
@with_services
def backup(services: "Services", archive: Path) -> None:
    """Write everything to a zip ARCHIVE. It holds webhook secrets, so only you may read it."""
    from oddsift_api.services.admin.backup import back_up

    with replacing(archive) as file:
        # A mistyped store must not replace last night's backup with an empty one.
        if not (saved := back_up(services.store, file)):
            raise click.ClickException("The store is empty. Check --data-dir or --redis-url.")
    click.echo(f"Saved {_summary(saved)} to {archive}.")


@click.command()
@click.argument("archive", type=EXISTING_FILE)
@with_services
def restore(services: "Services", archive: Path) -> None:
    """Add a backup to a store. Nothing in the store is overwritten."""
    from oddsift_api.services.admin.backup import restore

    services.store.check()
    with archive.open("rb") as file:
        click.echo(f"Restored {_summary(restore(services.store, services.keys, file))}.")


def _summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[kind]} {kind}(s)" for kind in ("dataset", "session", "webhook"))
