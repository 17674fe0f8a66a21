import pytest

from tests.support import clock
from tests.support.dated_sites import TODAY


@pytest.fixture(autouse=True)
def fixed_date():
    with clock.at(TODAY, hour=12):
        yield
