"""The content of every asset but prices: one text for each version of a day, found by its digest.

A text is unused until a manifest refers to its digest, so files can be written before the commit
and merged at any time.
"""

import hashlib
import io
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

import polars as pl

from marketday import schema
from marketday.errors import StoreError
from marketday.store.errors import UNREADABLE
from marketday.store.files import FileInfo, Files

KINDS = tuple(kind for kind in schema.KINDS if kind != "prices")
_MAX_ATTEMPTS = 3


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class BlobStore:
    def __init__(self, files: Files, asset: str) -> None:
        self._files, self._asset = files, asset

    def put(self, texts: Iterable[str]) -> None:
        rows = [(digest(text), text) for text in texts]
        if rows:
            self._write(pl.DataFrame(rows, schema=["digest", "text"], orient="row"))

    def get(self, digests: Collection[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for _ in range(_MAX_ATTEMPTS):  # a compaction may merge the files meanwhile
            if found.keys() >= set(digests):
                return found
            for entry in self.files():
                with suppress(FileNotFoundError, *UNREADABLE):
                    rows = pl.scan_parquet(self._files.local(entry.path), glob=False)
                    found |= rows.filter(pl.col("digest").is_in(list(digests))).collect().rows()
        raise StoreError(
            f"Files are missing from {self._asset}/ in the store at {self._files.url}, or are "
            "damaged. Restore them from a backup, or copy archive/ into a new store and run "
            "`marketday reparse` and `marketday build` there."
        )

    def files(self) -> list[FileInfo]:
        return [entry for entry in self._files.list(self._asset) if entry.path.endswith(".parquet")]

    def damaged(self) -> Iterator[str]:
        """The files that are not Parquet files any more."""
        for entry in self.files():
            try:
                pl.read_parquet_schema(io.BytesIO(self._files.read(entry.path)))
            except UNREADABLE:
                yield entry.path

    def merge(self, paths: Sequence[str]) -> None:
        with suppress(FileNotFoundError):  # another compaction was first
            parts = [pl.read_parquet(io.BytesIO(self._files.read(path))) for path in paths]
            self._write(pl.concat(parts).unique("digest", maintain_order=True))
            for path in paths:
                self._files.delete(path)

    def _write(self, rows: pl.DataFrame) -> None:
        rows.write_parquet(content := io.BytesIO(), row_group_size=512)
        self._files.write(f"{self._asset}/{uuid.uuid4().hex}.parquet", content.getvalue())
