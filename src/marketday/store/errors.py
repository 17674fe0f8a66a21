"""Translates file system and library errors into messages that say where and how to fix them."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from deltalake.exceptions import DeltaError
from polars.exceptions import ColumnNotFoundError, ComputeError, PanicException, SchemaError

from marketday.errors import StoreError
from marketday.option_names import option

UNREADABLE = (ColumnNotFoundError, ComputeError, PanicException, SchemaError)
"""What Polars raises for a damaged Parquet file."""

_NOISE = re.compile(r"\x1b\[\d*m|↳|\n\s+at .*|\nDebug source:.*", re.DOTALL)
# Some libraries give an error's number only in its text.
_ERRNO = re.compile(r"(?:\(os error|^\[Errno) (\d+)")
_FIXES = {
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "Check its permissions"),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Free some space"),
}


@contextmanager
def translate_errors(url: str, what: str = "The store at") -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the caller's stream was closed, which is not a problem of the store
        raise
    except (OSError, DeltaError, *UNREADABLE) as error:
        cause = " ".join(_NOISE.sub("", str(error)).split())[:400].rstrip(".")
        raise StoreError(f"{what} {url} cannot be used: {cause}. {_advice(error)}.") from error


@contextmanager
def as_os_error(wrapper: type[Exception]) -> Iterator[None]:
    """For a library that wraps the system's errors, such as a full disk, in a type of its own."""
    try:
        yield
    except wrapper as error:
        code = _error_number(error)
        reason = os.strerror(code) if code else f"{error}. Check the free disk space"
        raise OSError(code, reason) from error


def _error_number(error: BaseException) -> int | None:
    in_text = _ERRNO.search(str(error))
    return int(in_text[1]) if in_text else getattr(error, "errno", None)


def _advice(error: BaseException) -> str:
    code = _error_number(error)
    if isinstance(error, ConnectionError):
        fix = "Check that its server is up and that you have access"
    elif isinstance(error, PermissionError) or code in _FIXES:
        fix = _FIXES.get(code or 0, _FIXES[errno.EACCES])
    elif isinstance(error, UNREADABLE) or re.search(r"source=.*\.parquet", str(error)):
        return "A data file seems damaged or missing. `marketday mend` rebuilds it from the archive"
    elif isinstance(error, DeltaError):
        return (
            f"Check its address ({option('store')}). If prices/_delta_log is damaged, restore it "
            "from a backup, or copy archive/ into a new store and run `marketday reparse` there"
        )
    else:
        fix = f"Check its address ({option('store')} or {option('to')})"
    return f"{fix}, and run the command again. No published data is lost"
