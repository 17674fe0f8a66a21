"""The fields that a site or a file can supply."""

from typing import Final, Literal, get_args

FieldName = Literal[
    "market",
    "date",
    "product",
    "category",
    "spec",
    "origin",
    "unit",
    "low",
    "avg",
    "high",
    "currency",
    "volume",
    "region",
]
FIELDS: Final[tuple[str, ...]] = get_args(FieldName)
"""The columns of a row that a site or a file can supply."""

FILE_FIELDS: Final = {
    "prices": {name: name for name in FIELDS},
    "rates": {"date": "date", "currency": "product", "rate": "avg", "base": "currency"},
    "cpi": {"date": "date", "month": "date", "index": "avg"},
}
"""The columns of each kind of file, and the fields that they are read into."""
