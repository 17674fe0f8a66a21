"""Files on HDFS, spoken to natively, with no JVM."""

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
from marketday.store.files.base import CHUNK, UNFINISHED, Entry, hidden_beside
from marketday.store.files.remote import Remote

_USUAL_PORT = 8020
_CLIENT_OPTIONS = {
    # Left alone, the client would try a NameNode that is down for minutes.
    "dfs.client.failover.max.attempts": "5",
    "dfs.client.failover.sleep.max.millis": "1500",
    # A small cluster has no spare DataNode to put in a dead one's place.
    "dfs.client.block.write.replace-datanode-on-failure.best-effort": "true",
}


class HdfsFiles(Remote):
    # New files are offered a dead DataNode until the NameNode notices that it is gone.
    patience = 50.0
    # Hadoop 2 may go on offering it to clients on its host, and such a try takes 15 s to fail.
    fewest_tries = 10

    def __init__(self, address: str, settings: Hdfs) -> None:
        url, hadoop = urlsplit(address), _hadoop_configuration()
        authority = url.netloc or urlsplit(hadoop.get("fs.defaultFS", "")).netloc
        if not authority:
            raise UsageError(f"{address} names no NameNode. Add one, or set HADOOP_CONF_DIR.")
        if ":" not in authority and f"dfs.ha.namenodes.{authority}" not in hadoop:
            authority += f":{_USUAL_PORT}"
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
            file = self._client.read(self._at(path))
            rest = max(len(file) - offset, 0)
            return (
                file.read_range(offset, rest if length < 0 else min(length, rest)) if rest else b""
            )

        return self.attempt(read)

    def commit(self, draft: Path, path: str) -> None:
        options = WriteOptions(self._settings.block_size, self._replication, create_parent=True)

        def upload() -> None:
            unfinished = self._at(hidden_beside(path) + UNFINISHED)  # a failed one stays leased
            try:
                with draft.open("rb") as source, self._client.create(unfinished, options) as target:
                    while chunk := source.read(CHUNK):
                        target.write(chunk)
                self._client.rename(unfinished, self._at(path), overwrite=True)
            except Exception:
                with suppress(Exception):
                    self._client.delete(unfinished)
                raise

        self.attempt(upload)
        draft.unlink()

    def append(self, path: str, chunks: Iterable[bytes], at: int) -> None:
        writer = self.attempt(lambda: self._client.append(self._at(path)))
        try:
            # HDFS lets one writer in at a time, so now the length can be trusted.
            if self.attempt(lambda: self._client.get_file_info(self._at(path))).length != at:
                raise FileExistsError(f"another process is appending to {path}")
            for chunk in chunks:
                self.once(partial(writer.write, chunk))
        finally:
            self.once(writer.close)

    def reclaim(self, path: str) -> None:
        deadline = time.monotonic() + self.patience
        with suppress(FileNotFoundError):
            while not self.attempt(lambda: self._client.recover_lease(self._at(path))):
                if time.monotonic() > deadline:
                    raise FileExistsError(f"{path} is still held by another writer")
                time.sleep(3)  # asking again restarts the recovery

    def list(self, folder: str) -> Sequence[Entry]:
        def walk(parent: str) -> Iterable[Entry]:
            with suppress(FileNotFoundError):
                for found in self._client.list_status(parent):
                    if found.isdir:
                        yield from walk(found.path)
                    else:
                        path = found.path.removeprefix(f"{self._root}/")
                        yield Entry(path, found.length, found.modification_time / 1000)

        return self.attempt(lambda: sorted(walk(self._at(folder).rstrip("/") or "/")))

    def size(self, path: str) -> int | None:
        with suppress(FileNotFoundError):
            return self.attempt(lambda: self._client.get_file_info(self._at(path))).length
        return None

    def delete(self, path: str) -> None:
        self.attempt(lambda: self._client.delete(self._at(path)))

    def adopt(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self.attempt(lambda: self._client.set_replication(self._at(path), self._replication))

    def _ping(self) -> None:
        self._client.get_file_info("/")

    def _at(self, path: str) -> str:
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
