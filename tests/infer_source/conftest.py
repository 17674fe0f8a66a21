import pytest


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture(autouse=True)
def little_patience(own_folder_and_settings, monkeypatch):
    """Each probe past the end of a list waits between its retries."""
    monkeypatch.setenv("MARKETDAY_RETRIES", "1")
