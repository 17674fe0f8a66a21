"""Options that several commands share, and how messages spell an option on the command line."""

from functools import partial
from typing import Annotated

from typer import Argument, Option
from typer.core import TyperArgument, TyperCommand

from marketday.cli import completion
from marketday.errors import UsageError
from marketday.option_names import Spelling, as_argument

SourceArgument = Annotated[
    str,
    Argument(
        metavar="SOURCE",
        help="A source's name, or its .toml file.",
        autocompletion=completion.stored_sources,
    ),
]
DayArgument = Annotated[str, Argument(metavar="DATE", help="The market day, such as 2024-06-30.")]

Store = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="The store's folder or URL.  [default: the `store` setting, or marketday-data]",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object per line.")]
Check = Annotated[
    bool, Option("--check", help="Exit with 3 if any source has an alarm, and only then.")
]
Start = Annotated[
    str | None, Option("--from", metavar="DATE", help="The first day, such as 2024-06-01.")
]
End = Annotated[str | None, Option("--to", metavar="DATE", help="The last day, inclusive.")]
BaseUrl = Annotated[
    str | None,
    Option(metavar="URL", help="Use this scheme, host and port instead of the source's own."),
]
Rate = Annotated[
    float | None,
    Option(metavar="N", help="Requests per second to each host. 0 means no limit.  [default: 2]"),
]
Format = Annotated[
    str | None,
    Option(
        metavar="FORMAT",
        help="csv, tsv, jsonl, parquet or xlsx. With -o, the default is the file's extension.",
    ),
]
Output = Annotated[
    str | None,
    Option("-o", "--output", metavar="PATH", help="The file to write.  [default: standard output]"),
]
Engine = Annotated[
    str | None,
    Option(metavar="local|spark", help="Process pages on this machine, or on a Spark cluster."),
]
Master = Annotated[
    str | None, Option(metavar="URL", help="The Spark master to use with --engine spark.")
]

# Filters on stored prices.
SourceFilter = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="Only this source. Can be repeated.",
        autocompletion=completion.stored_sources,
    ),
]
MarketFilter = Annotated[
    list[str] | None, Option(metavar="NAME", help="Only this market. Can be repeated.")
]
RegionFilter = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Only the markets of this state or province. Can be repeated."),
]
ProductFilter = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Only this product, under any of its names. Can be repeated."),
]
CategoryFilter = Annotated[
    list[str] | None, Option(metavar="NAME", help="Only this category. Can be repeated.")
]
Real = Annotated[
    str | None,
    Option(metavar="MONTH", help="Show prices in this month's money, such as 2023-02."),
]
WeekStart = Annotated[
    str | None, Option(metavar="DAY", help="The first day of a week, such as fri.  [default: mon]")
]

# Facts that a file or a page does not state itself.
Column = Annotated[
    list[str] | None,
    Option(
        metavar="FIELD=HEADER",
        help="The column that holds a field, by header or number: avg=Price. Can be repeated.",
    ),
]
Product = Annotated[
    str | None, Option(metavar="NAME", help="The product, if all rows are for the same one.")
]
Unit = Annotated[
    str | None, Option(metavar="NAME", help="The unit that the prices are for, such as kg.")
]
Currency = Annotated[
    str | None,
    Option(metavar="CODE", help="The currency, such as CNY. It also decides how much a 斤 weighs."),
]
Market = Annotated[str | None, Option(metavar="NAME", help="The market that the prices come from.")]
Date = Annotated[
    str | None, Option("--date", metavar="DATE", help="The day of the prices, such as 2024-06-30.")
]
DateFormat = Annotated[
    str | None, Option(metavar="FORMAT", help="How dates are written, such as %d/%m/%Y.")
]
Decimal = Annotated[str | None, Option(metavar=".|,", help="The decimal separator.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text encoding, such as gb18030.")]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="The sheet of a workbook, or the files in a zip.")
]
Layout = Annotated[
    str | None,
    Option(
        metavar="FILE.toml|NAME",
        help="Read files with a saved layout, or one that `sources` lists, and guess nothing.",
    ),
]


def parse_columns(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise UsageError(f'--column: write "{pair}" as FIELD=HEADER, such as avg=Price.')
    return {field.strip(): header for field, _, header in (p.partition("=") for p in pairs or ())}


def spelling_for(command: TyperCommand) -> Spelling:
    """Like `as_flag`, but it knows the command's positional arguments.

    `date` is --date for `import`, and DATE for `accept`.
    """
    positional = {
        str(parameter.name): parameter.metavar
        for parameter in command.params
        if isinstance(parameter, TyperArgument) and parameter.metavar
    }
    return partial(as_argument, positional)  # workers get it, so it must be picklable
