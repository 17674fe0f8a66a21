"""The options that all `analyze` commands share, and what they do with a result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import marketday
from marketday.cli import options
from marketday.cli.console import NotePrinter, print_json
from marketday.localized import Localized, MessageTable, translate

if TYPE_CHECKING:
    import polars as pl

    from marketday.analysis.analyst import Analyst, Request
    from marketday.analysis.plots import Draw
    from marketday.analysis.scope import Choice

message = MessageTable(Path(__file__).with_name("analyze.toml"))


@dataclass(frozen=True)
class SharedOptions:
    """The options that every analysis has."""

    source: options.SourceFilter = None
    market: options.MarketFilter = None
    region: options.RegionFilter = None
    product: options.ProductFilter = None
    exact: Annotated[
        bool, Option("--exact", help="Match --product exactly, not its other names.")
    ] = False
    spec: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only this variety or grade. Can be repeated."),
    ] = None
    unit: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only prices in this unit. Can be repeated.")
    ] = None
    category: options.CategoryFilter = None
    real: options.Real = None
    end: Annotated[
        str | None, Option("--to", metavar="DATE", help="Ignore prices after this day.")
    ] = None
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Save a chart as .png, .svg or .pdf.")
    ] = None
    output: Annotated[
        str | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            help="Save the result as .csv, .tsv, .jsonl, .parquet or .xlsx.",
        ),
    ] = None
    language: Annotated[
        str,
        Option(
            "--lang",
            "--language",
            metavar="en|zh",
            help="The language of tables, notes, plots, and csv and xlsx files.",
        ),
    ] = "en"
    store: options.Store = None
    as_json: options.Json = False

    def filters(self) -> "Choice":
        return {
            "source": self.source or (),
            "market": self.market or (),
            "region": self.region or (),
            "product": self.product or (),
            "exact": self.exact,
            "spec": self.spec or (),
            "unit": self.unit or (),
            "category": self.category or (),
            "real": self.real,
            "note": self.say,
        }

    def request(self) -> "Request":
        return {**self.filters(), "to": self.output, "format": None, "language": self.language}

    def say(self, text: str) -> None:
        self.notes.print(translate(text, self.language))

    @cached_property
    def notes(self) -> NotePrinter:
        return NotePrinter()

    @contextmanager
    def naming_latest_answer(self, analyst: "Analyst", name: str, **own: Any) -> Iterator[None]:
        """If there is too little history, add the latest day that has enough."""
        from marketday.analysis import TooLittleHistory

        try:
            yield
        except TooLittleHistory as error:
            if day := analyst.latest(name, end=self.end, **own, **self.filters()):
                text = message("latest_answer", error=error, day=day)
                raise TooLittleHistory(text.in_language(self.language)) from None
            raise

    def show(self, analysis: str, rows: "pl.DataFrame", draw: "Draw", title: Localized) -> None:
        """Plot or print the result. The analysis itself has saved it for `-o`."""
        from marketday.analysis import plots
        from marketday.cli.analyze_table import print_result

        if self.output:
            self.say(message("wrote", file=self.output))
        if self.plot:
            title = message("real_title", title=title, month=self.real) if self.real else title
            plots.save(
                self.plot, draw, rows, title.in_language(self.language), self.language, self.say
            )
            self.say(message("wrote", file=self.plot))
        if self.as_json:
            for row in rows.iter_rows(named=True):
                print_json(row)
        elif not self.output and not self.plot and len(rows):
            print_result(analysis, rows, self.language)


def with_shared_options(analysis: Callable[..., None]) -> Callable[..., None]:
    """Make a command from `analysis(analyst, shared, ...)`, with its own and the shared options."""
    shared_parameters = signature(SharedOptions).parameters

    @wraps(analysis)
    def command(**given: Any) -> None:
        shared = SharedOptions(**{name: given.pop(name) for name in shared_parameters})
        if shared.plot:
            from marketday.analysis import plots

            plots.check(shared.plot)  # before the work, which can be slow
        analysis(marketday.Workspace(shared.store).analyze, shared, **given)
        shared.notes.exit_if_incomplete()

    parameters = [*list(signature(analysis).parameters.values())[2:], *shared_parameters.values()]
    command.__dict__["__signature__"] = Signature(parameters)
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    return command
