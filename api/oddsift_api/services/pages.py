"""One page of a list."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import msgspec

_Item = TypeVar("_Item")


class Page(msgspec.Struct, Generic[_Item], frozen=True):
    items: Sequence[_Item]
    total: int  # Over all pages.


def paged(items: Sequence[_Item], limit: int, offset: int) -> Page[_Item]:
    return Page(items[offset : offset + limit], len(items))
