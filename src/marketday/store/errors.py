"""Turns what goes wrong below the store into an error that names the place and the fix."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

from deltalake.exceptions import DeltaError
from polars.exceptions import ColumnNotFoundError, ComputeError, PanicException, SchemaError

from marketday.errors import StoreError

UNREADABLE = (ColumnNotFoundError, ComputeError, PanicException, SchemaError)
"""What Polars raises over a Parquet file that is damaged."""

_NOISE = re.compile(r"\x1b\[\d*m|↳|\n\s+at .*|\nDebug source:.*", re.DOTALL)
# The libraries that are written in Rust give an error's number only in its text.
_NUMBER = re.compile(r"\(os error (\d+)\)")
_FIXES = {
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "Check its permissions"),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Free some space"),
}


@contextmanager
def translate_errors(url: str, what: str = "The store at") -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the reader of standard output left, which is no fault of the store
        raise
    except (OSError, DeltaError, *UNREADABLE) as error:
        cause = " ".join(_NOISE.sub("", str(error)).split())[:400].rstrip(".")
        raise StoreError(f"{what} {url} cannot be used: {cause}. {_advice(error)}.") from error


def _advice(error: BaseException) -> str:
    in_text = _NUMBER.search(str(error))
    code = int(in_text[1]) if in_text else getattr(error, "errno", None)
    if isinstance(error, ConnectionError):
        fix = "Check that its server is up and lets you in"
    elif isinstance(error, PermissionError) or code in _FIXES:
        fix = _FIXES.get(code or 0, _FIXES[errno.EACCES])
    elif isinstance(error, UNREADABLE) or re.search(r"source=.*\.parquet", str(error)):
        return "A file of it seems damaged or lost: `marketday mend` rebuilds it from the archive"
    elif isinstance(error, DeltaError):
        return (
            "Check its address (--store). If prices/_delta_log is damaged, restore it from a "
            "backup, or copy archive/ into a new store and run `marketday reparse` there"
        )
    else:
        fix = "Check its address (--store or -o)"
    return f"{fix}, and run the command again; nothing that was published is lost"
