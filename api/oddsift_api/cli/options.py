"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from oddsift_api.services import Services

_Command = Callable[..., None]


def option(name: str, **kwargs: Any) -> Callable[[_Command], _Command]:
    """An option that an ODDSIFT_* variable can also set."""
    variable = "ODDSIFT_" + name.removeprefix("--").replace("-", "_").upper()
    return click.option(name, envvar=variable, show_envvar=True, show_default=True, **kwargs)


def with_services(command: _Command) -> _Command:
    """Add the options that choose a store, and pass `services` on that store in their place."""

    @option(
        "--data-dir",
        type=click.Path(file_okay=False, path_type=Path, resolve_path=True),
        help="Folder of the embedded store.  [default: your user data folder]",
    )
    @option("--redis-url", metavar="URL", help="Keep all state in this Redis instead.")
    @option("--allow-unsafe-redis", is_flag=True, help="Accept a Redis that could lose labels.")
    @wraps(command)
    def run(
        data_dir: Path | None, redis_url: str | None, allow_unsafe_redis: bool, **others: Any
    ) -> None:
        command(_services(data_dir, redis_url, allow_unsafe_redis), **others)

    return run


def _services(data_dir: Path | None, redis_url: str | None, allow_unsafe: bool) -> "Services":
    from oddsift_api.services import Services
    from oddsift_api.settings import Settings

    settings = Settings.from_environment(
        data_dir=data_dir, redis_url=redis_url, allow_unsafe_redis=allow_unsafe
    )
    return Services(settings)
