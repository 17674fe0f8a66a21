"""A small generated store with round figures: two currencies, a price index and two baskets."""

from marketday import Workspace

BASKETS = """
[baskets.food]
title = "Food"
currency = "KES"
items = { rice = 2, sugar = 1 }

[baskets.filled]
currency = "KES"
fill = "40d"
items = { rice = 2, sugar = 1 }
"""
REPORTS = """
[reports.monthly]
by = "month"
source = "shops"
language = "zh"
title = "粮食/价格月报"
"""
PRICES = {
    "shops": [
        *(f"2023-0{month}-15,Nairobi,Rice,{100 + 10 * month},KES" for month in (1, 2, 3, 4)),
        *(f"2023-0{month}-15,Nairobi,Sugar,{60 - 5 * month},KES" for month in (1, 2, 3)),
    ],
    "mandi": [f"2023-0{month}-15,Delhi,Rice,40,INR" for month in (1, 2, 3, 4)],
}
INDEX = ["2023-01,100", "2023-02,125", "2023-03,200"]


def build(folder, settings=BASKETS + REPORTS):
    """April has no sugar and no index. INR has no index at all."""
    (folder / "marketday.toml").write_text(settings, encoding="utf-8")
    workspace = Workspace(folder / "store", folder=folder)
    for source, lines in PRICES.items():
        add_prices(workspace, folder, source, lines)
    add_index(workspace, folder, "KES")
    workspace.build()
    return workspace


def add_prices(workspace, folder, source, lines):
    file = _write(folder, "date,market,product,price,currency", lines)
    assert workspace.import_files(file, source=source, unit="kg", replace=True).complete


def add_index(workspace, folder, currency):
    file = _write(folder, "month,index", INDEX)
    assert workspace.import_files(file, source="cpi", kind="cpi", currency=currency).complete


def _write(folder, header, lines):
    (file := folder / "input.csv").write_text("\n".join([header, *lines]), encoding="utf-8")
    return file
