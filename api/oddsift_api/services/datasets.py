"""Uploading and opening datasets."""

from typing import IO

import msgspec

from oddsift_api.services.cache import Cache
from oddsift_api.services.dataset_view import DatasetView, write_segment
from oddsift_api.services.idempotency import digest_of, file_digest, new_id, require_same_request
from oddsift_api.services.records import DatasetInfo, Records, Segment, now
from oddsift_api.store.base import NEW
from oddsift_api.store.collection import Cursor, attempts
from oddsift_core.features import count_duplicates
from oddsift_core.tables import Limits, ReadOptions, read_table


class Datasets:
    def __init__(self, records: Records, cache: Cache, limits: Limits) -> None:
        self._datasets, self._cache, self._limits = records.datasets, cache, limits

    def create(
        self,
        file: IO[bytes],
        options: ReadOptions,
        *,
        name: str | None = None,
        request_key: str | None = None,
    ) -> DatasetInfo:
        dataset_id = new_id("ds", request_key)
        digest = digest_of(file_digest(file), options, name) if request_key else ""
        for _ in attempts():
            if found := self._datasets.find(dataset_id):
                require_same_request(found[0].request_digest, digest)
                return found[0]
            file.seek(0)
            table = read_table(file, options, self._limits)
            info = DatasetInfo(
                id=dataset_id,
                name=name or dataset_id,
                created_at=now(),
                layout=table.layout,
                rows=table.frame.height,
                duplicate_rows=count_duplicates(table),
                request_digest=digest,
            )
            segment, blobs = write_segment(table, first_row=0)
            entries = [msgspec.json.encode(segment)]
            if self._datasets.commit(dataset_id, NEW, info, entries=entries, blobs=blobs):
                break
        return info

    def open(self, dataset_id: str) -> DatasetView:
        view: DatasetView | None = self._cache.get(("dataset", dataset_id))
        news = self._datasets.news(dataset_id, view.cursor if view else Cursor())
        if news:
            segments = [msgspec.json.decode(entry, type=Segment) for entry in news.entries]
            if view and not news.from_start:
                segments = view.segments + segments
            view = DatasetView(news.info, segments, news.cursor, self._datasets, self._cache)
            size = 500 * (len(segments) + len(news.info.layout.columns))
            self._cache.put(("dataset", dataset_id), view, size)
        assert view
        return view
