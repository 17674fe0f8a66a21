"""Values of any type as plain text or as JSON, a whole column at a time.

Columns are taken by position throughout: SQL can name one "*" or "^a$", which Polars would read
as a pattern.
"""

import json
from io import BytesIO
from typing import Any

import polars as pl
from polars.datatypes import DataTypeClass

DataType = pl.DataType | DataTypeClass


def as_text(value: pl.Expr, dtype: DataType) -> pl.Expr:
    """The value as one cell of a table. Null stays null."""
    match dtype:
        case pl.Decimal(scale=scale) if scale:
            return value.cast(pl.String).str.strip_chars_end("0").str.strip_suffix(".")
        case pl.Datetime(time_zone=zone):
            return value.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + ("%:z" if zone else ""))
        case pl.Time():
            return value.dt.to_string("%H:%M:%S%.f")
        case pl.Duration():
            return value.dt.to_string("iso")
        case pl.Binary():
            return value.bin.encode("hex")
        case pl.Array(inner=inner):
            return as_text(value.arr.to_list(), pl.List(inner))
        case pl.List(inner=inner) if not inner.is_nested():
            return value.list.eval(as_text(pl.element(), inner).fill_null("")).list.join("|")
        case pl.List() | pl.Struct() | pl.Map():
            return pl.when(value.is_not_null()).then(as_json(value, dtype))
        case _:
            return value.cast(pl.String)


def as_json(value: pl.Expr, dtype: DataType) -> pl.Expr:
    """The value as JSON text. Polars' own writer would quote the decimals."""
    match dtype:
        case pl.Array(inner=inner):
            text = as_json(value.arr.to_list(), pl.List(inner))
        case pl.List(inner=inner):
            text = "[" + value.list.eval(as_json(pl.element(), inner)).list.join(",") + "]"
        case pl.Struct(fields=fields):
            members = {f.name: as_json(value.struct[i], f.dtype) for i, f in enumerate(fields)}
            text = pl.when(value.is_not_null()).then(json_object(members))
        case pl.Map():
            key, item = pl.element().struct[0], pl.element().struct[1]
            member = _quoted(as_text(key, dtype.key)) + ":" + as_json(item, dtype.value)
            text = "{" + value.map.entries().list.eval(member).list.join(",") + "}"
        case _ if dtype.is_float():
            text = pl.when(value.is_finite()).then(as_text(value, dtype))
        case _ if dtype.is_numeric() or dtype == pl.Boolean:
            text = as_text(value, dtype)
        case _:
            text = _quoted(as_text(value, dtype))
    return text.fill_null("null")


def json_object(members: dict[str, pl.Expr]) -> pl.Expr:
    """An object whose members' values are JSON text already."""
    parts = []
    for position, (name, value) in enumerate(members.items()):
        comma = "," if position else ""
        parts += [pl.lit(f"{comma}{json.dumps(name, ensure_ascii=False)}:"), value]
    return pl.concat_str(pl.lit("{"), *parts, pl.lit("}"))


def as_lines(cells: pl.DataFrame, **dialect: Any) -> bytes:
    """One line of UTF-8 per row. Going through a Python string would take ten times as long."""
    lines = BytesIO()
    cells.write_csv(lines, include_header=False, **dialect)
    return lines.getvalue()


def _quoted(text: pl.Expr) -> pl.Expr:
    # Polars encodes only structs, so wrap the text in one and cut the wrapping off again.
    wrapped = pl.struct(text.alias("v")).struct.json_encode()
    return wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
