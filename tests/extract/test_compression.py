import gzip
import zlib

import pytest

from marketday.errors import Cause, PageError
from marketday.extract import compression
from marketday.extract.compression import decompress, unpack

TWO_MEMBERS = gzip.compress(b"first\n") + gzip.compress(b"second\n")


def cause(body, coding="gzip"):
    with pytest.raises(PageError) as error:
        decompress(body, coding)
    return error.value.cause


@pytest.mark.parametrize("padding", [b"", b"\0\0\0", b"\r\n"])
def test_every_member_of_a_gzip_is_read(padding):
    body = TWO_MEMBERS + padding
    assert unpack(body, None) == decompress(body, "gzip") == b"first\nsecond\n"


@pytest.mark.parametrize("missing", [1, 8, 12, 20])
def test_gzip_that_ends_inside_a_later_member_is_cut_short(missing):
    assert cause(TWO_MEMBERS[:-missing]) == Cause.TRUNCATED


def test_damaged_gzip_is_an_error():
    wrong_checksum = TWO_MEMBERS[:-8] + bytes(4) + TWO_MEMBERS[-4:]
    for body in (wrong_checksum, TWO_MEMBERS + b"x" * 20, b"<html>plain text</html>"):
        assert cause(body) == Cause.UNREADABLE


def test_size_limit_applies_to_all_members_together(monkeypatch):
    monkeypatch.setattr(compression, "MAX_BODY_BYTES", 12)
    assert cause(TWO_MEMBERS) == Cause.OVER_LIMIT


@pytest.mark.parametrize("wbits", [15, -15, 31], ids=["zlib", "raw", "gzip"])
def test_deflate_is_read_with_any_wrapper(wbits):
    body = zlib.compress(b"text" * 9, wbits=wbits)
    assert decompress(body, "deflate") == b"text" * 9
    assert cause(body[:-2], "deflate") == Cause.TRUNCATED
