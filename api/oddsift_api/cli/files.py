"""Writing a user's files."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a private file, which takes the place of any earlier one only once it is whole."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".oddsift-") as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise click.ClickException(f"Cannot write {path}: {error.strerror}.") from error
