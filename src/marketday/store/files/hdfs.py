"""Files on HDFS, through a native client that needs no JVM."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree

from hdfs_native import Client, WriteOptions

from marketday.config import toml
from marketday.config.settings import Hdfs
from marketday.errors import UsageError
from marketday.store.files.base import CHUNK_BYTES, TEMP_SUFFIX, FileInfo, hidden_sibling
from marketday.store.files.remote import RemoteFiles

_DEFAULT_PORT = 8020
_CLIENT_OPTIONS = {
    # By default, the client retries a NameNode that is down for several minutes.
    "dfs.client.failover.max.attempts": "5",
    "dfs.client.failover.sleep.max.millis": "1500",
    # A small cluster has no spare DataNode to replace a dead one.
    "dfs.client.block.write.replace-datanode-on-failure.best-effort": "true",
}


class HdfsFiles(RemoteFiles):
    # The NameNode assigns a dead DataNode to new files until it notices the failure.
    retry_seconds = 50.0
    # Hadoop 2 may keep assigning it to clients on the same host. Each attempt then takes 15 s.
    min_attempts = 10

    def __init__(self, address: str, settings: Hdfs) -> None:
        url, hadoop = urlsplit(address), _hadoop_configuration()
        authority = url.netloc or urlsplit(hadoop.get("fs.defaultFS", "")).netloc
        if not authority:
            raise UsageError(
                f"{address} does not name a NameNode. Add one, or set HADOOP_CONF_DIR."
            )
        if ":" not in authority and f"dfs.ha.namenodes.{authority}" not in hadoop:
            authority += f":{_DEFAULT_PORT}"
        self._root = url.path.rstrip("/")
        super().__init__(f"hdfs://{authority}{self._root}")
        self.delta_options = {key: hadoop.get(key, value) for key, value in _CLIENT_OPTIONS.items()}
        inherited = {
            "replication": hadoop.get("dfs.replication"),
            "block_size": hadoop.get("dfs.blocksize"),
        }
        chosen = {
            k: v for k, v in (inherited | settings.model_dump(exclude_none=True)).items() if v
        }
        self._settings = toml.validate(Hdfs, chosen, "hdfs-site.xml")
        self._replication = self._settings.replication or 3
        try:
            self._client = Client(f"hdfs://{authority}", dict(self.delta_options))
        except (RuntimeError, OSError) as error:
            raise UsageError(f"{self.url} cannot be used: {error}.") from None

    def read(self, path: str, offset: int = 0, length: int = -1) -> bytes:
        def read() -> bytes:
            file = self._client.read(self._absolute(path))
            rest = max(len(file) - offset, 0)
            return (
                file.read_range(offset, rest if length < 0 else min(length, rest)) if rest else b""
            )

        return self.with_retries(read)

    def commit(self, temp: Path, path: str) -> None:
        options = WriteOptions(self._settings.block_size, self._replication, create_parent=True)

        def upload() -> None:
            # The file of a failed attempt keeps its lease, so its name cannot be used again.
            uploading = self._absolute(hidden_sibling(path) + TEMP_SUFFIX)
            try:
                with temp.open("rb") as source, self._client.create(uploading, options) as target:
                    while chunk := source.read(CHUNK_BYTES):
                        target.write(chunk)
                self._client.rename(uploading, self._absolute(path), overwrite=True)
            except Exception:
                with suppress(Exception):
                    self._client.delete(uploading)
                raise

        self.with_retries(upload)
        temp.unlink()

    def append(self, path: str, chunks: Iterable[bytes], at: int) -> None:
        writer = self.with_retries(lambda: self._client.append(self._absolute(path)))
        try:
            # HDFS allows one writer at a time, so the length cannot change now.
            if self._length(path) != at:
                raise FileExistsError(f"another process is appending to {path}")
            for chunk in chunks:
                self.run_once(partial(writer.write, chunk))
        finally:
            self.run_once(writer.close)

    def recover_lease(self, path: str) -> None:
        deadline = time.monotonic() + self.retry_seconds
        with suppress(FileNotFoundError):
            while not self.with_retries(lambda: self._client.recover_lease(self._absolute(path))):
                if time.monotonic() > deadline:
                    raise FileExistsError(f"{path} is still held by another writer")
                time.sleep(3)  # each request restarts the recovery

    def list(self, folder: str) -> Sequence[FileInfo]:
        def walk(parent: str) -> Iterable[FileInfo]:
            with suppress(FileNotFoundError):
                for found in self._client.list_status(parent):
                    if found.isdir:
                        yield from walk(found.path)
                    else:
                        path = found.path.removeprefix(f"{self._root}/")
                        yield FileInfo(path, found.length, found.modification_time / 1000)

        return self.with_retries(lambda: sorted(walk(self._absolute(folder).rstrip("/") or "/")))

    def size(self, path: str) -> int | None:
        with suppress(FileNotFoundError):
            return self._length(path)
        return None

    def delete(self, path: str) -> None:
        self.with_retries(lambda: self._client.delete(self._absolute(path)))

    def make_durable(self, *paths: str) -> None:
        for path in map(self._absolute, paths):
            with suppress(FileNotFoundError):
                self.with_retries(partial(self._client.set_replication, path, self._replication))

    def _length(self, path: str) -> int:
        return self.with_retries(lambda: self._client.get_file_info(self._absolute(path))).length

    def _ping(self) -> None:
        self._client.get_file_info("/")

    def _absolute(self, path: str) -> str:
        return f"{self._root}/{path}"


def _hadoop_configuration() -> dict[str, str]:
    home = os.environ.get("HADOOP_HOME")
    folder = os.environ.get("HADOOP_CONF_DIR") or (home and f"{home}/etc/hadoop")
    properties: dict[str, str] = {}
    for path in (Path(folder, name) for name in ("core-site.xml", "hdfs-site.xml") if folder):
        try:
            found = ElementTree.parse(path).iter("property") if path.exists() else ()
        except (ElementTree.ParseError, OSError) as error:
            raise UsageError(f"{path} cannot be read: {error}.") from None
        properties |= {
            p.findtext("name", "").strip(): p.findtext("value", "").strip() for p in found
        }
    return properties
