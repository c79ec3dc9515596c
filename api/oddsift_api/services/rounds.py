"""The worker's standing jobs, each a round that is repeated for good."""

import logging
import time
from collections.abc import Callable
from typing import NoReturn

from oddsift_api.errors import NotFoundError, StoreUnavailableError
from oddsift_core.errors import ConflictError

Job = Callable[[], bool | None]  # It returns True if more work is waiting.
_IDLE_SHARE = 4  # Times a round's own length, up to a second, so that polling stays cheap.
_PAUSE_AFTER_A_FAULT = 1.0
log = logging.getLogger(__name__)


def repeat(job: Job, pause_seconds: float) -> NoReturn:
    """One round may be long for the work that it finished, so the shorter of two sets the pause."""
    before = 0.0
    while True:
        began = time.monotonic()
        if not guarded(job):
            length = time.monotonic() - began
            time.sleep(max(pause_seconds, min(_IDLE_SHARE * min(length, before), 1)))
            before = length


def guarded(job: Job) -> bool:
    """One session's trouble must not stop the others' work."""
    try:
        return bool(job())
    except (NotFoundError, ConflictError):  # It was deleted, or has no model yet.
        return False
    except StoreUnavailableError as error:
        log.warning("%s", error)
    except Exception:
        log.exception("A round of the worker failed.")
    time.sleep(_PAUSE_AFTER_A_FAULT)
    return False
