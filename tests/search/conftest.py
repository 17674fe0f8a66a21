import uuid
from pathlib import Path

import pytest

from marketday import Workspace
from services import Unavailable
from services.opensearch import opensearch_server
from tests.support.skips import unavailable


@pytest.fixture(scope="session")
def opensearch():
    try:
        with opensearch_server() as server:
            yield server
    except Unavailable as error:
        unavailable(str(error))


@pytest.fixture(
    scope="module", params=["embedded", pytest.param("opensearch", marks=pytest.mark.slow)]
)
def workspace_in(request):
    """Makes a workspace with an index of its own, on each back end."""
    server = request.getfixturevalue("opensearch") if request.param == "opensearch" else None

    def workspace_in(folder, more=""):
        address = f'search = "{server.url}/t{uuid.uuid4().hex}"' if server else ""
        settings = f'documents = "articles"\n{address}\n{more}'
        (folder / "marketday.toml").write_text(settings, encoding="utf-8")
        return Workspace(folder=folder)

    return workspace_in


@pytest.fixture
def workspace(workspace_in):
    return workspace_in(Path())
