import pytest

from marketday import Workspace


class Desk:
    """A store, and shorthands to import invented files into it."""

    def __init__(self, folder):
        self.folder, self.store = folder, folder / "store"

    @property
    def workspace(self):
        return Workspace(self.store, folder=self.folder)

    def take(self, text, **options):
        """Rows are separated by "|"."""
        (path := self.folder / "file.csv").write_text(text.replace("|", "\n") + "\n")
        return self.workspace.import_files(path, **options)

    def index(self, text, **options):
        return self.take(text, **{"source": "cpi", "kind": "cpi", "currency": "KES"} | options)

    def prices(self, rows, source="market", currency="KES"):
        header = "date,market,product,unit,price|"
        return self.take(header + "|".join(rows), source=source, currency=currency)

    def stored(self, source="cpi"):
        rows = self.workspace.prices(source=source).select("date", "index").rows()
        return {str(month): float(value) for month, value in rows}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture(scope="module")
def shared_desk(tmp_path_factory):
    return Desk(tmp_path_factory.mktemp("cpi"))
