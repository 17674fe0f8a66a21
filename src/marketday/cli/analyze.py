"""The `analyze` commands."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option, Typer

import marketday
from marketday.cli import options
from marketday.cli.console import INCOMPLETE, print_stderr, print_stdout, show_json, show_table
from marketday.errors import UsageError

if TYPE_CHECKING:
    import polars as pl

    from marketday.analysis.plots import Draw
    from marketday.analysis.scope import Choice

Names = Annotated[list[str] | None, Option(metavar="NAME", help="May be repeated.")]
_SHARES = {"change", "year_change", "premium", "model_error", "last_price_error"}


@dataclass(frozen=True)
class Question:
    """The options that every analysis has."""

    source: Names = None
    market: Names = None
    product: Annotated[
        list[str] | None, Option(metavar="NAME", help="Also finds the commodity's other names.")
    ] = None
    exact: Annotated[bool, Option("--exact", help="Take --product as written only.")] = False
    spec: Names = None
    unit: Names = None
    end: options.End = None
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw it, as .png, .svg or .pdf.")] = (
        None
    )
    store: options.Store = None
    as_json: options.Json = False

    def choice(self) -> "Choice":
        return {
            "source": self.source or (),
            "market": self.market or (),
            "product": self.product or (),
            "exact": self.exact,
            "spec": self.spec or (),
            "unit": self.unit or (),
            "note": print_stderr,
        }

    def answer(self, rows: "pl.DataFrame", draw: "Draw", title: str, table: bool = True) -> None:
        if self.plot:
            from marketday.analysis import plots

            plots.save(self.plot, draw, rows, title, print_stderr)
            print_stderr(f"Wrote {self.plot}.")
        if self.as_json:
            for row in rows.iter_rows(named=True):
                show_json(row)
        elif table and not self.plot and len(rows):
            _show(rows)


def with_shared_options(own: Callable[..., None]) -> Callable[..., None]:
    """From a function of an analyst, a question and its own options, to a command with all."""
    shared = signature(Question).parameters

    @wraps(own)
    def command(**given: Any) -> None:
        question = Question(**{name: given.pop(name) for name in shared})
        if question.plot:
            from marketday.analysis import plots

            plots.check(question.plot)  # before the work, which may be long
        own(marketday.Workspace(question.store).analyze, question, **given)

    parameters = [*list(signature(own).parameters.values())[2:], *shared.values()]
    command.__dict__["__signature__"] = Signature(parameters)
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    return command


def _show(rows: "pl.DataFrame") -> None:
    """What all rows have in common is said once, above the table."""
    rows = rows.select(c for c in rows if c.count() and c.name != "source")
    same = [c.name for c in rows if len(rows) > 1 and c.n_unique() == 1 and _is_heading(c)]
    if same:
        print_stdout(
            "; ".join(f"{_words(name)}: {_cell(name, rows[name][0])}" for name in same) + "\n"
        )
    rows = rows.drop(same)
    cells = ([_cell(*cell) for cell in row.items()] for row in rows.iter_rows(named=True))
    numbers = [_words(column.name) for column in rows if column.dtype.is_numeric()]
    show_table(list(map(_words, rows.columns)), cells, numbers)


def _is_heading(column: "pl.Series") -> bool:
    return not column.dtype.is_float() or column.name.endswith("_error")


def _words(name: str) -> str:
    return name.replace("_", " ")


def _cell(name: str, value: object) -> object:
    if not isinstance(value, float):
        return value
    if name in _SHARES:
        return f"{value:.1%}" if name.endswith("_error") else f"{value:+.1%}"
    return f"{value:,.4f}" if 0 < abs(value) < 0.1 and name != "score" else f"{value:,.2f}"


if TYPE_CHECKING:
    from marketday.analysis import Analyst

analyze = Typer(
    help="What is moving, whether it is unusual, and what comes next.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@analyze.command("index")
@with_shared_options
def index(
    analyst: "Analyst",
    asked: Question,
    by: Annotated[str, Option(metavar="day|week|month")] = "month",
    category: Names = None,
    start: options.Start = None,
) -> None:
    """A GEKS-Jevons price index, which the mix of products does not move."""
    from marketday.analysis import plots

    rows = analyst.index(by, category=category or (), start=start, end=asked.end, **asked.choice())
    chosen = [*(asked.market or asked.source or ()), *(category or ()), *(asked.product or ())]
    asked.answer(rows, plots.index, ", ".join([f"Price index by {by}", *chosen]))


@analyze.command("movers")
@with_shared_options
def movers(
    analyst: "Analyst",
    asked: Question,
    over: Annotated[str, Option(metavar="day|week|month|year")] = "week",
    limit: Annotated[int, Option(metavar="N", help="So many rises, and as many falls.")] = 10,
) -> None:
    """The largest rises and falls, like with like."""
    from marketday.analysis import plots

    rows = analyst.movers(over, limit=limit, end=asked.end, **asked.choice())
    if rows.is_empty():
        print_stderr(f"No price has moved over the {over}.")
    asked.answer(rows, plots.changes, f"Largest rises and falls over a {over}")


@analyze.command("average")
@with_shared_options
def average(
    analyst: "Analyst",
    asked: Question,
    by: Annotated[str, Option(metavar="week|month")] = "month",
    start: options.Start = None,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="FILE.xlsx", help="Write products by markets.")
    ] = None,
) -> None:
    """Mean prices, with the change on the last period and the last year."""
    from marketday.analysis import plots

    if output and not output.lower().endswith((".xlsx", ".csv")):
        raise UsageError(f"-o: {output} must end in .xlsx or .csv.")
    rows = analyst.average(by, start=start, end=asked.end, to=output, **asked.choice())
    if output:
        print_stderr(f"Wrote {output}.")
    since = rows["period"][0]
    asked.answer(rows, plots.average, f"Average prices by {by}, from {since}", table=not output)


@analyze.command("seasons")
@with_shared_options
def seasons(analyst: "Analyst", asked: Question) -> None:
    """A product's normal year, with this year against it."""
    from marketday.analysis import plots

    rows = analyst.seasons(end=asked.end, **asked.choice())
    asked.answer(rows, plots.seasons, f"{rows['year'][0]} against the normal year")


@analyze.command("alerts")
@with_shared_options
def alerts(
    analyst: "Analyst",
    asked: Question,
    method: Annotated[
        list[str] | None, Option(metavar="alps|ifpa|spike", help="[default: all three]")
    ] = None,
    normal: Annotated[bool, Option("--normal", help="List normal prices too.")] = False,
    start: options.Start = None,
) -> None:
    """Unusual prices, by WFP's ALPS, FAO's IFPA and daily spikes."""
    from marketday.analysis import plots

    rows = analyst.alerts(
        method=method or (), normal=normal, start=start, end=asked.end, **asked.choice()
    )
    if rows.is_empty():
        print_stderr("No price that could be judged is unusual.")
    asked.answer(rows, plots.alerts, "Price alerts")


@analyze.command("forecast")
@with_shared_options
def forecast(
    analyst: "Analyst",
    asked: Question,
    by: Annotated[
        str | None, Option(metavar="day|week|month", help="[default: as often as it is quoted]")
    ] = None,
    horizon: Annotated[
        int | None,
        Option(metavar="N", help="Periods ahead.  [default: 14 days, 4 weeks, 3 months]"),
    ] = None,
    level: Annotated[int, Option(metavar="PERCENT", help="The intervals' aim.")] = 80,
) -> None:
    """The next prices, by a model only if it beats "same as the last price"."""
    from marketday.analysis import plots

    rows = analyst.forecast(by, horizon=horizon, level=level, end=asked.end, **asked.choice())
    history = analyst.history(end=asked.end, **asked.choice())
    asked.answer(rows, plots.forecast(history), f"Forecast, with {level}% intervals")


@analyze.command("compare")
@with_shared_options
def compare(
    analyst: "Analyst",
    asked: Question,
    currency: Annotated[
        str | None, Option(metavar="CODE", help="Convert, by the rates of each price's own date.")
    ] = None,
    within: Annotated[
        int, Option(metavar="DAYS", help="Take the quotes of so many last days.")
    ] = 7,
) -> None:
    """One commodity across markets, per kilogram and in one currency."""
    from marketday.analysis import plots

    rows = analyst.compare(currency, within=within, end=asked.end, **asked.choice())
    asked.answer(rows, plots.compare, "Prices across markets")
    if "rate" in rows["missing"]:
        raise Exit(INCOMPLETE)
