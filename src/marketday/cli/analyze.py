"""The `analyze` commands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option, Typer

import marketday
from marketday.cli import options
from marketday.cli.console import (
    INCOMPLETE,
    NotePrinter,
    print_json,
    print_stderr,
    print_stdout,
    print_table,
)
from marketday.errors import UsageError

if TYPE_CHECKING:
    import polars as pl

    from marketday.analysis import Analyst
    from marketday.analysis.plots import Draw
    from marketday.analysis.scope import Choice

_PERCENT_COLUMNS = {"change", "year_change", "premium", "model_error", "last_price_error"}

analyze = Typer(
    help="Analyze prices: trends, alerts, forecasts and comparisons.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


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
            "note": self.notes.print,
        }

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
                raise TooLittleHistory(f"{error}\nThe latest answer is with --to {day}.") from None
            raise

    def output(self, rows: "pl.DataFrame", draw: "Draw", title: str, table: bool = True) -> None:
        if self.plot:
            from marketday.analysis import plots

            plots.save(self.plot, draw, rows, title, print_stderr)
            print_stderr(f"Wrote {self.plot}.")
        if self.as_json:
            for row in rows.iter_rows(named=True):
                print_json(row)
        elif table and not self.plot and len(rows):
            _print_result(rows)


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


@analyze.command("index")
@with_shared_options
def index(
    analyst: "Analyst",
    shared: SharedOptions,
    by: Annotated[
        str, Option(metavar="day|week|month", help="The length of each period.")
    ] = "month",
    start: options.Start = None,
) -> None:
    """Calculate a price index.

    It is a GEKS-Jevons index, so a change in the mix of products does not affect it.
    """
    from marketday.analysis import plots

    rows = analyst.index(by, start=start, end=shared.end, **shared.filters())
    names = (shared.market or shared.source, shared.category, shared.product)
    chosen = [name for given in names for name in given or ()]
    shared.output(rows, plots.index, ", ".join([f"Price index by {by}", *chosen]))


@analyze.command("movers")
@with_shared_options
def movers(
    analyst: "Analyst",
    shared: SharedOptions,
    over: Annotated[
        str, Option(metavar="day|week|month|year", help="How far back to compare.")
    ] = "week",
    limit: Annotated[int, Option(metavar="N", help="How many rises and falls to show.")] = 10,
) -> None:
    """Show the largest price rises and falls.

    Each price is compared with an earlier one of the same series.
    """
    from marketday.analysis import plots

    with shared.naming_latest_answer(analyst, "movers", over=over):
        rows = analyst.movers(over, limit=limit, end=shared.end, **shared.filters())
    if rows.is_empty():
        print_stderr(f"No price has changed over the {over}.")
    shared.output(rows, plots.changes, f"Largest rises and falls over a {over}")


@analyze.command("average")
@with_shared_options
def average(
    analyst: "Analyst",
    shared: SharedOptions,
    by: Annotated[str, Option(metavar="week|month", help="The length of each period.")] = "month",
    start: options.Start = None,
    output: Annotated[
        str | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            help="Save a table of products by market, as .xlsx or .csv.",
        ),
    ] = None,
) -> None:
    """Show average prices by week or month.

    Each is compared with the previous period and with the previous year.
    """
    from marketday.analysis import plots

    if output and not output.lower().endswith((".xlsx", ".csv")):
        raise UsageError(f"-o: {output} must end in .xlsx or .csv.")
    rows = analyst.average(by, start=start, end=shared.end, to=output, **shared.filters())
    if output:
        print_stderr(f"Wrote {output}.")
    since = rows["period"][0]
    shared.output(rows, plots.average, f"Average prices by {by}, from {since}", table=not output)


@analyze.command("seasons")
@with_shared_options
def seasons(analyst: "Analyst", shared: SharedOptions) -> None:
    """Compare this year's monthly prices with a normal year."""
    from marketday.analysis import plots

    rows = analyst.seasons(end=shared.end, **shared.filters())
    shared.output(rows, plots.seasons, f"{rows['year'][0]} against the normal year")


@analyze.command("alerts")
@with_shared_options
def alerts(
    analyst: "Analyst",
    shared: SharedOptions,
    method: Annotated[
        list[str] | None,
        Option(
            metavar="alps|ifpa|spike",
            help="Use only this method. Can be repeated.  [default: all three]",
        ),
    ] = None,
    normal: Annotated[bool, Option("--normal", help="List normal prices too.")] = False,
    start: options.Start = None,
) -> None:
    """Find unusual prices.

    The methods are the World Food Programme's ALPS, the FAO's IFPA, and a test for daily spikes.
    """
    from marketday.analysis import plots

    with shared.naming_latest_answer(analyst, "alerts", method=method or ()):
        rows = analyst.alerts(
            method=method or (), normal=normal, start=start, end=shared.end, **shared.filters()
        )
    if rows.is_empty():
        print_stderr("No unusual prices were found in the series that have enough history.")
    shared.output(rows, plots.alerts, "Price alerts")


@analyze.command("forecast")
@with_shared_options
def forecast(
    analyst: "Analyst",
    shared: SharedOptions,
    by: Annotated[
        str | None,
        Option(
            metavar="day|week|month",
            help="The length of each period.  [default: as often as the price is quoted]",
        ),
    ] = None,
    horizon: Annotated[
        int | None,
        Option(
            metavar="N", help="How many periods to forecast.  [default: 14 days, 4 weeks, 3 months]"
        ),
    ] = None,
    level: Annotated[
        int,
        Option(metavar="PERCENT", help="The share of prices that the intervals should contain."),
    ] = 80,
) -> None:
    """Forecast prices.

    A model is used only if it beats "same as the last price" in a backtest.
    """
    from marketday.analysis import plots

    rows = analyst.forecast(by, horizon=horizon, level=level, end=shared.end, **shared.filters())
    history = analyst.history(end=shared.end, **shared.filters() | {"note": None})
    shared.output(rows, plots.forecast(history), f"Forecast, with {level}% intervals")


@analyze.command("compare")
@with_shared_options
def compare(
    analyst: "Analyst",
    shared: SharedOptions,
    currency: Annotated[
        str | None, Option(metavar="CODE", help="Convert prices at each day's exchange rate.")
    ] = None,
    within: Annotated[
        int, Option(metavar="DAYS", help="Use quotes within this many days of the newest.")
    ] = 7,
) -> None:
    """Compare a commodity's price across markets.

    Prices are per kilogram and in one currency. Exits with 3 if an exchange rate is missing.
    """
    from marketday.analysis import plots

    with shared.naming_latest_answer(analyst, "compare", within=within):
        rows = analyst.compare(currency, within=within, end=shared.end, **shared.filters())
    shared.output(rows, plots.compare, "Prices across markets")
    if "rate" in rows["missing"]:
        raise Exit(INCOMPLETE)


def _print_result(rows: "pl.DataFrame") -> None:
    """A column that has the same value in every row is printed once, above the table."""
    hidden = {"source", "since_source"}
    if "trade" in rows.columns[2:]:  # the spec already says "retail"; a comparison groups by it
        hidden.add("trade")
    rows = rows.select(c for c in rows if c.count() and c.name not in hidden)
    same = [c.name for c in rows if len(rows) > 1 and c.n_unique() == 1 and _can_be_in_heading(c)]
    if same:
        print_stdout(
            "; ".join(
                f"{_column_label(name)}: {_format_value(name, rows[name][0])}" for name in same
            )
            + "\n"
        )
    rows = rows.drop(same)
    cells = ([_format_value(*cell) for cell in row.items()] for row in rows.iter_rows(named=True))
    numbers = [_column_label(column.name) for column in rows if column.dtype.is_numeric()]
    print_table(list(map(_column_label, rows.columns)), cells, numbers)


def _can_be_in_heading(column: "pl.Series") -> bool:
    return not column.dtype.is_float() or column.name.endswith("_error")


def _column_label(name: str) -> str:
    return name.replace("_", " ")


def _format_value(name: str, value: object) -> object:
    if not isinstance(value, float):
        return value
    if name in _PERCENT_COLUMNS:
        return f"{value:.1%}" if name.endswith("_error") else f"{value:+.1%}"
    return f"{value:,.4f}" if 0 < abs(value) < 0.1 and name != "score" else f"{value:,.2f}"
