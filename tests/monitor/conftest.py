import pytest

from marketday.practice import generate
from tests.monitor.helpers import FRIDAY


@pytest.fixture
def small_site(serve):
    return serve(generate(days=5, last=FRIDAY, markets=1, products=3))
