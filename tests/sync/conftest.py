import pytest

from tests.support.postgres import database, postgres  # noqa: F401
from tests.support.store_changes import ChangingStore


@pytest.fixture
def store():
    """One source, with five rows on three days."""
    return ChangingStore().publish("a", {1: [1, 2], 2: [3], 3: [4, 5]})
