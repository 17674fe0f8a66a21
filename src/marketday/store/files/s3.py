"""Files on S3, or a compatible server. The `AWS_*` variables give the endpoint and the keys."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import chain
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

from marketday.errors import UsageError
from marketday.store.files.base import FileInfo
from marketday.store.files.remote import RemoteFiles


class S3Files(RemoteFiles):
    def __init__(self, address: str) -> None:
        super().__init__(address.rstrip("/"))
        endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
        plain = endpoint.startswith("http://")
        # A commit is a write that succeeds only if its file does not exist yet.
        self.delta_options = {"conditional_put": "etag", "allow_http": str(plain).lower()}
        try:
            self._bucket = S3Store.from_url(
                self.url,
                client_options={"allow_http": plain},
                retry_config={"max_retries": 5, "retry_timeout": timedelta(seconds=15)},
            )
        except (BaseError, ValueError) as error:
            raise UsageError(f"{self.url} cannot be used: {str(error).splitlines()[0]}.") from None

    def read(self, path: str, offset: int = 0, length: int = -1) -> bytes:
        if length < 0:
            return self.with_retries(lambda: bytes(self._bucket.get(path).bytes()))[offset:]
        return self.with_retries(
            lambda: bytes(self._bucket.get_range(path, start=offset, length=length))
        )

    def commit(self, temp: Path, path: str) -> None:
        self.with_retries(lambda: self._bucket.put(path, temp))
        temp.unlink()

    def append(self, path: str, chunks: Iterable[bytes], at: int) -> None:
        """S3 cannot append, so the object is rewritten."""
        self.write_chunks(path, chain(self.chunks(path, 0, at), chunks))

    def list(self, folder: str) -> Sequence[FileInfo]:
        found = self.with_retries(lambda: self._bucket.list(folder or None).collect())
        return sorted(FileInfo(o["path"], o["size"], o["last_modified"].timestamp()) for o in found)

    def size(self, path: str) -> int | None:
        with suppress(FileNotFoundError):
            return self.with_retries(lambda: self._bucket.head(path))["size"]
        return None

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self.with_retries(lambda: self._bucket.delete(path))

    def _ping(self) -> None:
        self._bucket.list_with_delimiter("locks")
