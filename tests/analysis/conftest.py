import pytest

from tests.support.store_builder import StoreBuilder


@pytest.fixture
def builder(tmp_path):
    return StoreBuilder(tmp_path)


@pytest.fixture(scope="module")
def shared_builder(tmp_path_factory):
    return StoreBuilder(tmp_path_factory.mktemp("analysis"))
