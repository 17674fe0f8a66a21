import os

import pytest


def unavailable(reason):
    """Skip a test that lacks something, except in CI, where everything must be there."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
