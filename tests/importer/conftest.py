from pathlib import Path

import pytest

from marketday import Workspace


@pytest.fixture
def workspace():
    """The store that the `run` fixture uses by default."""
    return Workspace()


@pytest.fixture
def two_tables():
    """A page with a table of prices, and a smaller one that has no date."""

    def table(*rows):
        lines = ("".join(f"<td>{cell}</td>" for cell in row.split(",")) for row in rows)
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"

    names = ["Tomato", "Onion", "Potato", "Carrot", "Cabbage", "Garlic"]
    rows = (f"2025-03-0{n},{name},kg,{n}.5" for n, name in enumerate(names, 1))
    first = table("Date,Product,Unit,Price", *rows)
    second = table("Commodity,Min Price,Max Price", "Apple,3,4", "Banana,1,2", "Mango,5,6")
    Path("two.html").write_text(f"<html><body>{first}{second}</body></html>")
    return "two.html"


@pytest.fixture
def load(workspace):
    """Imports one file by its name, or writes several from a mapping and imports them."""

    def load(files, **options):
        for name, text in files.items() if isinstance(files, dict) else ():
            Path(name).write_text(text, encoding="utf-8")
        names = files if isinstance(files, dict) else [files]
        return workspace.import_files(*names, source="files", **{"currency": "USD"} | options)

    return load


@pytest.fixture
def stored(workspace):
    """The rows, each as "DAY MARKET PRODUCT PRICE"."""

    def stored(of=workspace):
        rows = of.prices().select("date", "market", "product", "avg").rows()
        return sorted(f"{day.day} {market} {name} {avg:.0f}" for day, market, name, avg in rows)

    return stored
