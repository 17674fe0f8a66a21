"""The `report` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

import marketday
from marketday.cli import options
from marketday.cli.console import INCOMPLETE, print_json, print_stderr, print_stdout
from marketday.errors import UsageError

_WITH_REVISION = {"name", "date", "output", "revision", "store"}


def report(
    context: Context,
    name: Annotated[
        str | None,
        Argument(metavar="[NAME]", help="A report of marketday.toml, whose keys are the defaults."),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="week|month", help="The length of the period.  [default: week]")
    ] = None,
    date: Annotated[
        str | None,
        Option(
            "--date", metavar="DATE", help="Any day of the period.  [default: the last whole one]"
        ),
    ] = None,
    week_start: options.WeekStart = None,
    output: Annotated[
        str | None,
        Option("-o", "--output", metavar="FILE", help="Write a .docx, .xlsx or .html file."),
    ] = None,
    language: Annotated[
        str | None,
        Option(
            "--lang",
            "--language",
            metavar="en|zh",
            help="The report's language.  [default: the `language` setting]",
        ),
    ] = None,
    source: options.SourceFilter = None,
    market: options.MarketFilter = None,
    region: options.RegionFilter = None,
    category: options.CategoryFilter = None,
    product: options.ProductFilter = None,
    trade: Annotated[
        str | None, Option(metavar="wholesale|retail", help="Only this kind of price.")
    ] = None,
    basket: Annotated[
        str | None, Option(metavar="NAME", help="Report on this basket of marketday.toml.")
    ] = None,
    real: options.Real = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="Use this title.")] = None,
    template: Annotated[
        Path | None, Option(metavar="FILE", help="Your own Word file, for its styles and headers.")
    ] = None,
    at_version: Annotated[
        int | None, Option(metavar="N", help="Use the store as it was at this version.")
    ] = None,
    revision: Annotated[
        int | None, Option(metavar="N", help="Write this stored revision of NAME, as it was built.")
    ] = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Write a weekly or monthly price report.

    Its headline is printed, or with --json its figures. Exits with 3 if a day is held back, an
    item of the basket has no price, or a month has no price index.
    """
    if revision is not None:
        others = [v for key, v in context.params.items() if v and key not in _WITH_REVISION]
        if others or not (name and date and output):
            raise UsageError(
                "A stored revision cannot be changed. Give only: "
                "marketday report NAME --date DATE --revision N -o FILE"
            )
        marketday.Workspace(store).save_report(name, date, output, revision=revision)
        print_stderr(f"Wrote {output}.")
        return
    result = marketday.Workspace(store).report(
        by,
        name=name,
        date=date,
        to=output,
        at_version=at_version,
        note=print_stderr,
        week_start=week_start,
        language=language,
        source=source or (),
        market=market or (),
        region=region or (),
        category=category or (),
        product=product or (),
        trade=trade,
        basket=basket,
        real=real,
        title=title,
        template=template,
    )
    if as_json:
        print_json(result.as_json())
    else:
        print_stdout(f"{result.title}\n\n{result.headline}")
    if output:
        print_stderr(f"Wrote {output}.")
    if not result.complete:
        raise Exit(INCOMPLETE)
