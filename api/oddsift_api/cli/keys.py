"""`oddsift keys`."""

import re
from typing import TYPE_CHECKING

import click

from oddsift_api.cli.options import with_services

if TYPE_CHECKING:
    from oddsift_api.services import Services
    from oddsift_api.store.records import Role


@click.group()
def keys() -> None:
    """Create, list and revoke API keys. Once one exists, every caller needs one."""


@keys.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["read", "review", "admin"]),
    default="review",
    show_default=True,
    help="read looks and scores; review also labels and claims; admin also creates and deletes.",
)
@with_services
def create(services: "Services", name: str, role: "Role") -> None:
    """Print a new key. NAME is its default reviewer."""
    if not re.fullmatch(r"\S(.{0,198}\S)?", name) or not name.isprintable():
        raise click.BadParameter("it must be 1 to 200 printable characters.", param_hint="NAME")
    click.echo(services.keys.create(name, role))
    click.echo(f"This is {name}'s key, with the {role} role. It is not shown again.", err=True)


@keys.command("list")
@with_services
def list_keys(services: "Services") -> None:
    """List the keys, without their secrets."""
    for key in (stored := services.keys.stored()):
        revoked = f", revoked {key.revoked_at:%Y-%m-%d}" if key.revoked_at else ""
        click.echo(f"{key.name}\t{key.role}\tcreated {key.created_at:%Y-%m-%d}{revoked}")
    if not stored:
        click.echo("There are no keys. Make one with `oddsift keys create NAME`.", err=True)


@keys.command()
@click.argument("name")
@with_services
def revoke(services: "Services", name: str) -> None:
    """Stop a key from working, at once."""
    services.keys.revoke(name)
    click.echo(f"Revoked {name}.")
