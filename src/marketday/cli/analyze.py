"""The `analyze` commands."""

import tomllib
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from marketday.cli import options
from marketday.cli.analyze_options import SharedOptions, message, with_shared_options
from marketday.cli.console import INCOMPLETE, print_json, print_stdout
from marketday.errors import UsageError
from marketday.localized import name_list

if TYPE_CHECKING:
    from marketday.analysis import Analyst

analyze = Typer(
    help="Analyze prices: trends, baskets, alerts and forecasts.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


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

    rows = analyst.index(by, start=start, end=shared.end, **shared.request())
    names = (shared.market or shared.source, shared.category, shared.product)
    title = message("index_title", period=message(by))
    if chosen := [name for given in names for name in given or ()]:
        title = message("narrowed_title", title=title, names=name_list(chosen, len(chosen)))
    shared.show("index", rows, plots.index, title)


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
        rows = analyst.movers(over, limit=limit, end=shared.end, **shared.request())
    if rows.is_empty():
        shared.say(message("no_movers", period=message(over)))
    shared.show("movers", rows, plots.changes, message("movers_title", period=message(over)))


@analyze.command("average")
@with_shared_options
def average(
    analyst: "Analyst",
    shared: SharedOptions,
    by: Annotated[str, Option(metavar="week|month", help="The length of each period.")] = "month",
    start: options.Start = None,
) -> None:
    """Show average prices by week or month.

    Each is compared with the previous period and with the previous year. A .csv or .xlsx file
    has a table of products by market.
    """
    from marketday.analysis import plots

    rows = analyst.average(by, start=start, end=shared.end, **shared.request())
    title = message("average_title", period=message(by), since=rows["period"][0])
    shared.show("average", rows, plots.average, title)


@analyze.command("basket")
@with_shared_options
def basket(
    analyst: "Analyst",
    shared: SharedOptions,
    name: Annotated[
        str | None,
        Argument(metavar="[NAME]", help="A basket of marketday.toml. With none, one is proposed."),
    ] = None,
    by: Annotated[
        str, Option(metavar="day|week|month", help="The length of each period.")
    ] = "month",
    week_start: options.WeekStart = None,
    items: Annotated[bool, Option("--items", help="Show each item's price and cost.")] = False,
    start: options.Start = None,
) -> None:
    """Show what a basket of items costs in each period.

    Changes compare only the items and markets that both periods have. Exits with 3 if a period
    lacks an item, or has a day that is held back.
    """
    from marketday.analysis import plots

    if name is None:
        _explain_baskets(analyst, shared)
        return
    rows = analyst.basket(
        name,
        by,
        items=items,
        week_start=week_start,
        start=start,
        end=shared.end,
        **shared.request(),
    )
    title = message("basket_title", title=analyst.baskets()[name], period=message(by))
    shared.show("basket", rows, plots.basket, title)
    if rows["cost"].has_nulls():
        raise Exit(INCOMPLETE)


def _explain_baskets(analyst: "Analyst", shared: SharedOptions) -> None:
    """Only the proposal goes to standard output, so that it can be appended to the settings."""
    if shared.output or shared.plot:
        raise UsageError("Name a basket to save its costs: marketday analyze basket NAME")
    shared.say(message("basket_how_to"))
    if names := analyst.baskets():
        shared.say(message("baskets_defined", names=name_list(names, len(names))))
    proposal = analyst.propose_basket(end=shared.end, **shared.filters())
    shared.say(message("basket_proposal"))
    if shared.as_json:
        print_json(tomllib.loads(proposal))
    else:
        print_stdout(f"\n{proposal}".rstrip())


@analyze.command("seasons")
@with_shared_options
def seasons(analyst: "Analyst", shared: SharedOptions) -> None:
    """Compare this year's monthly prices with a normal year."""
    from marketday.analysis import plots

    rows = analyst.seasons(end=shared.end, **shared.request())
    shared.show("seasons", rows, plots.seasons, message("seasons_title", year=rows["year"][0]))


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
            method=method or (), normal=normal, start=start, end=shared.end, **shared.request()
        )
    if rows.is_empty():
        shared.say(message("no_alerts"))
    shared.show("alerts", rows, plots.alerts, message("alerts_title"))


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

    One model is fitted on all series. It is used at the steps where it beats "same as the last
    price" in a backtest.
    """
    from marketday.analysis import plots

    rows = analyst.forecast(by, horizon=horizon, level=level, end=shared.end, **shared.request())
    history = analyst.history(end=shared.end, **shared.filters() | {"note": lambda _: None})
    shared.show("forecast", rows, plots.forecast(history), message("forecast_title", level=level))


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
        rows = analyst.compare(currency, within=within, end=shared.end, **shared.request())
    shared.show("compare", rows, plots.compare, message("compare_title"))
    if "rate" in rows["missing"]:
        raise Exit(INCOMPLETE)
