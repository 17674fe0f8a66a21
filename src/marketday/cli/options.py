"""Options that several commands share."""

from typing import Annotated

from typer import Option

from marketday.errors import UsageError

Store = Annotated[
    str | None, Option(metavar="ADDRESS", help="Where the store lies.  [default: marketday-data]")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Check = Annotated[
    bool, Option("--check", help="Give status 3 if, and only if, a source needs someone.")
]
Start = Annotated[
    str | None, Option("--from", metavar="DATE", help="The first day, as 2024-06-01.")
]
End = Annotated[str | None, Option("--to", metavar="DATE", help="The last day.")]
BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="Replaces each source's scheme, host and port.")
]
Rate = Annotated[
    float | None, Option(help="Requests a second to each host; 0 is no limit.  [default: 2]")
]
Format = Annotated[
    str | None,
    Option(metavar="csv|tsv|jsonl|parquet|xlsx", help="[default: by the file's ending, else csv]"),
]
Output = Annotated[
    str | None, Option("-o", "--output", metavar="PATH", help="[default: standard output]")
]
Engine = Annotated[str | None, Option(metavar="local|spark", help="Where pages are worked on.")]
Master = Annotated[str | None, Option(metavar="URL", help="Spark's master.")]

# What a file or a page does not say itself.
Column = Annotated[
    list[str] | None,
    Option(metavar="FIELD=HEADER", help="A field's column, by header or number. May be repeated."),
]
Product = Annotated[str | None, Option(metavar="NAME", help="The product, if there is only one.")]
Unit = Annotated[str | None, Option(help="The unit that prices are for, such as kg.")]
Currency = Annotated[
    str | None, Option(metavar="CODE", help="An ISO code. It also tells which 斤 is meant.")
]
Market = Annotated[str | None, Option(metavar="NAME", help="The market.")]
Date = Annotated[str | None, Option(help="The day of the prices, as 2024-06-30.")]
DateFormat = Annotated[str | None, Option(metavar="FORMAT", help="Such as %d/%m/%Y.")]
Decimal = Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Such as gb18030.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]


def columns(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise UsageError(f'--column: write "{pair}" as FIELD=HEADER, such as avg=Price.')
    return {field.strip(): header for field, _, header in (p.partition("=") for p in pairs or ())}


_FLAGS = {"start": "--from", "end": "--to", "columns": "--column", "to": "-o"}
"""The flags that are not named like their Python arguments."""


def as_flag(name: str, value: object) -> str:
    flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    return flag if value is None or value is True else f"{flag} {value}"
