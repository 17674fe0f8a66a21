"""File systems, chosen by address: a local folder, HDFS or S3."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from marketday import extras
from marketday.config.settings import Hdfs
from marketday.errors import UsageError
from marketday.store.files.base import TEMP_SUFFIX, FileInfo, Files
from marketday.store.files.local import LocalFiles
from marketday.store.files.locks import file_lock

__all__ = ["TEMP_SUFFIX", "FileInfo", "Files", "file_lock", "open_files", "open_parent"]

# Messages and the dashboard show the address. An S3 secret key may contain "/".
_CREDENTIALS = re.compile(r"\w+://[^/]*@|s3://[^/]*:|s3://.*\?", re.IGNORECASE)


def open_files(address: str, hdfs: Hdfs | None = None, relative_to: Path = Path()) -> Files:
    if "://" not in address:
        return LocalFiles(relative_to / Path(address).expanduser())
    if _CREDENTIALS.match(address):
        raise UsageError(
            "Remove the login or query from the address. Set credentials in environment variables."
        )
    try:
        url = urlsplit(address)
        _ = url.port
    except ValueError as error:
        raise UsageError(f"The address of the store or the output is invalid: {error}.") from None
    if url.scheme == "file":
        return LocalFiles(_file_path(address))
    if url.scheme == "hdfs":
        extras.require("hdfs", "hdfs://")
        from marketday.store.files.hdfs import HdfsFiles

        return HdfsFiles(address, hdfs or Hdfs())
    if url.scheme == "s3":
        extras.require("s3", "s3://")
        from marketday.store.files.s3 import S3Files

        return S3Files(address)
    raise UsageError(f'"{url.scheme}://" is not supported. Use a folder, hdfs://… or s3://….')


def open_parent(address: str, hdfs: Hdfs | None = None) -> tuple[Files, str]:
    """The folder that contains a file, and the file's name."""
    if "://" not in address:
        return LocalFiles(Path(address).parent), Path(address).name
    if not urlsplit(address).path.rpartition("/")[2]:
        raise UsageError(f"{address} has no file name. Add one, such as /prices.tsv.")
    if urlsplit(address).scheme == "file":
        return open_parent(str(_file_path(address)))
    parent, _, name = address.rpartition("/")
    return open_files(parent, hdfs), name


def _file_path(address: str) -> Path:
    """A file has no query and no fragment, so "?" and "#" belong to its path."""
    from urllib.request import url2pathname  # slow to import

    path = urlsplit(address.replace("?", "%3F").replace("#", "%23")).path
    if "\ufffd" in unquote(path):
        raise UsageError(f"{address} is not UTF-8. Give it as a path, without file://.")
    return Path(url2pathname(path))
