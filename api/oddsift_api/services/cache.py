"""A worker's memory of what it has loaded. Everything in it can be loaded again."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

_T = TypeVar("_T")
_IDLE_SECONDS = 3600


@dataclass
class _Entry:
    value: Any
    size: int
    parent: Hashable
    used_at: float


class Cache:
    """Least recently used goes first, by size. An entry goes with the parent that it refers to."""

    def __init__(self, capacity: int) -> None:
        self.size = 0
        self._capacity = capacity
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = threading.RLock()
        self._loading: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if entry := self._entries.get(key):
                self._touch(key)
                return entry.value
            return None

    def load(self, key: Hashable, loader: Callable[[], tuple[_T, int]]) -> _T:
        """Return the value, calling `loader` for it and its size in only one thread."""
        value: _T | None = self.get(key)
        if value is None:
            with self._lock:
                turn = self._loading.setdefault(key, threading.Lock())
            with turn:
                if (value := self.get(key)) is None:
                    value, size = loader()
                    self.put(key, value, size)
        return value

    def put(self, key: Hashable, value: Any, size: int, parent: Hashable = None) -> None:
        with self._lock:
            if replaced := self._entries.pop(key, None):
                self.size -= replaced.size
            if parent is not None and parent not in self._entries:
                return
            # Something that filled the whole cache would be loaded again for every request.
            size = min(size, self._capacity * 3 // 4)
            self._entries[key] = _Entry(value, size, parent, 0.0)
            self.size += size
            self._touch(key)
            idle_since = time.monotonic() - _IDLE_SECONDS
            while self._entries:
                oldest_key, oldest = next(iter(self._entries.items()))
                if self.size <= self._capacity and oldest.used_at > idle_since:
                    break
                self._remove(oldest_key)

    def drop(self, key: Hashable) -> None:
        with self._lock:
            for child in [name for name, entry in self._entries.items() if entry.parent == key]:
                self._remove(child)
            self._remove(key)

    def _remove(self, key: Hashable) -> None:
        if entry := self._entries.pop(key, None):
            self.size -= entry.size

    def _touch(self, key: Hashable) -> None:
        """A parent is touched after its child, so that it is never the first to go."""
        while entry := self._entries.get(key):
            entry.used_at = time.monotonic()
            self._entries.move_to_end(key)
            key = entry.parent
