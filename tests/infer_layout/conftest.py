from pathlib import Path

import pytest

from marketday import Workspace


@pytest.fixture
def inspect():
    """Inspects a file, and checks that the layout that is saved for it reads the same rows."""

    def inspect(body, **options):
        Path("prices").write_bytes(body if isinstance(body, bytes) else body.encode())
        found = Workspace().inspect("prices", write="layout.toml", force=True, **options)
        again = Workspace().inspect("prices", layout="layout.toml", date=options.get("date"))
        assert again.rows.equals(found.rows)
        return found

    return inspect


@pytest.fixture
def quotes(inspect):
    """Some fields of each row of a file in which nothing is unread or rejected."""

    def quotes(body, fields, **options):
        found = inspect(body, **options)
        assert not found.unread
        assert found.rejected.is_empty()
        return ["|".join(map(text, row)) for row in found.rows.select(fields.split()).rows()]

    def text(value):
        return f"{value.normalize():f}" if hasattr(value, "normalize") else str(value or "")

    return quotes
