"""Files under cache/, which only save work. Each can be made again from the source's archive."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

from isal import isal_zlib

from marketday.errors import StoreError
from marketday.store.files import Files

log = logging.getLogger(__name__)

FOLDER = "cache/{}"


@dataclass(frozen=True, slots=True)
class SourceCache:
    files: Files
    source: str
    version: str
    """Of the code that makes the content. Another version's file is not used."""

    def read(self, name: str) -> bytes | None:
        """None if the file is missing, outdated or damaged."""
        try:
            version, _, packed = self.files.read(self._path(name)).partition(b"\n")
            return isal_zlib.decompress(packed) if version == self.version.encode() else None
        except (FileNotFoundError, isal_zlib.error):  # type: ignore[misc]
            return None

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        deflater = isal_zlib.compressobj(1)
        content = [f"{self.version}\n".encode(), *map(deflater.compress, chunks), deflater.flush()]
        try:
            self.files.write_chunks(self._path(name), content)
        except (OSError, StoreError) as error:
            log.info("%s is not written: %s", self._path(name), error)

    def _path(self, name: str) -> str:
        return f"{FOLDER.format(self.source)}/{name}"
