import pytest


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture(autouse=True)
def one_retry(own_folder_and_settings, monkeypatch):
    """Keeps the tests fast: each request past the end of a list waits between its retries."""
    monkeypatch.setenv("MARKETDAY_RETRIES", "1")
