"""The manual's DAG files on a real API server, scheduler and DAG processor.

A scenario mostly waits for the scheduler, so all of them run at once, each in a thread.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import date

import polars as pl
import pytest

from marketday.practice import Fault, PracticeMarket, Response, generate
from services import Unavailable, airflow_server
from tests.support.airflow_scenario import (
    CRAWL_AND_BUILD,
    OWN_ASSET,
    OWN_DAG,
    Api,
    Scenario,
    eventually,
)
from tests.support.harness import HTML
from tests.support.skips import unavailable

pytestmark = pytest.mark.airflow

FIRST, SECOND, THIRD = "2025-10-01", "2025-10-02", "2025-10-03"
AND = {"PRICES | RATES": "PRICES & RATES"}
MANUAL_ONLY = {"PRICES | RATES": "None"}
BY_INTERVAL = {
    "import Asset,": "import CronDataIntervalTimetable, Asset,",
    "from marketday import": "from datetime import datetime\nfrom marketday import",
    # In UTC, this one interval starts on 30 September.
    "PRICES | RATES": 'CronDataIntervalTimetable("@daily", "Asia/Shanghai"), catchup=True, '
    "start_date=datetime(2025, 9, 30), end_date=datetime(2025, 10, 1)",
}
RATES_SOURCE = """
kind = "rates"
request = { url = "URL/rates.csv" }
table = { format = "csv" }
columns = { date = "date", product = "currency", avg = "rate" }
values = { currency = "EUR" }
"""
SCENARIOS = {}


def scenario(example, changes=None, before=lambda scenario: None):
    def register(steps):
        SCENARIOS[steps.__name__] = (example, changes or {}, before, steps)

    return register


def three_days(scenario):
    for day in (FIRST, SECOND, THIRD):
        scenario.publish_prices(day)
        scenario.publish_rates(day)


def two_sources(scenario):
    market = scenario.market
    market.quotes = generate(days=3, last=date.fromisoformat(THIRD), products=9)
    rates = "".join(f"{day},CNY,8\n{day},USD,1.1\n" for day in (FIRST, SECOND, THIRD))
    market.route("/rates.csv", lambda _: Response(f"date,currency,rate\n{rates}".encode()))
    files = {
        f"{scenario.name}.toml": HTML.replace("http://127.0.0.1", market.url),
        f"{scenario.name}-fx.toml": RATES_SOURCE.replace("URL", market.url),
    }
    files["marketday.toml"] = f'sources = {list(files)}\ncurrency = "USD"\nrate = 0\nretries = 0\n'
    for name, text in files.items():
        (scenario.folder / name).write_text(text, encoding="utf-8")


def generated(more=""):
    return {'schedule="0 */6 * * *"': f'schedule=None, prefix="marketday_dag"{more}'}


def announced(scenario, asset):
    return [extra["partitions"] for extra in scenario.extras(asset)]


@scenario(CRAWL_AND_BUILD, generated(), two_sources)
def crawls_announce_only_changes_and_bulletins_follow_a_one_sided_correction(scenario):
    bulletins = scenario.prices.replace("prices", "bulletins")
    assert not (scenario.folder / "marketday-data").exists(), "parsing touched the store"
    assert scenario.market.requests == []

    assert scenario.trigger(f"dag_crawl_{scenario.name}").state == "success"
    (extra,) = scenario.extras(scenario.prices)
    assert extra == {"partitions": {FIRST: 1, SECOND: 1, THIRD: 1}, "through": extra["through"]}
    assert scenario.next_run("dag_build").state == "success"
    assert announced(scenario, bulletins) == [], "bulletins did not wait for their rates"

    assert scenario.trigger(f"dag_crawl_{scenario.name}-fx").state == "success"
    assert scenario.next_run("dag_build").state == "success"
    assert announced(scenario, bulletins) == [{FIRST: 1, SECOND: 1, THIRD: 1}]

    scenario.market.quotes[0] = scenario.market.quotes[0]._replace(high="99.00")
    assert scenario.trigger(f"dag_crawl_{scenario.name}").state == "success"
    assert scenario.next_run("dag_build").state == "success"
    assert (
        announced(scenario, scenario.prices)[1:]
        == announced(scenario, bulletins)[1:]
        == [{THIRD: 2}]
    )


@scenario(CRAWL_AND_BUILD, generated(', build_when="all"'), two_sources)
def an_incomplete_crawl_announces_its_proven_days_and_then_fails(scenario):
    scenario.market.spoil(scenario.market.pages, Fault.ERROR_PAGE, times=100)
    run = scenario.trigger(f"dag_crawl_{scenario.name}")
    assert (run.state, run.tasks[f"announce_{scenario.name}"]) == ("failed", "success")
    assert "is incomplete" in run.log
    assert announced(scenario, scenario.prices) == [{SECOND: 1, THIRD: 1}]
    assert scenario.runs("dag_build") == [], "AND did not wait for the rates"
    assert scenario.trigger(f"dag_crawl_{scenario.name}-fx").state == "success"
    assert scenario.next_run("dag_build").state == "success"


@scenario(CRAWL_AND_BUILD, generated(', build_when="all"'), two_sources)
def days_that_lack_their_event_are_announced_once_and_no_change_announces_nothing(scenario):
    scenario.workspace.crawl(scenario.name)  # as a task that died after publishing leaves the store
    run = scenario.trigger(f"dag_crawl_{scenario.name}")
    assert "0 days written" in run.log
    run = scenario.trigger(f"dag_crawl_{scenario.name}")
    assert (run.state, run.tasks[f"announce_{scenario.name}"]) == ("success", "skipped")
    assert scenario.announce() == {scenario.prices: "unchanged"}
    assert announced(scenario, scenario.prices) == [{FIRST: 1, SECOND: 1, THIRD: 1}]


@scenario(OWN_DAG, AND)
def matching_dates_announced_through_the_rest_api_are_joined(scenario):
    scenario.publish_prices(FIRST)
    scenario.publish_rates(FIRST)
    server = scenario.api.server
    states = scenario.announce(
        MARKETDAY_AIRFLOW_USERNAME=server.username, MARKETDAY_AIRFLOW_PASSWORD=server.password
    )
    assert states == {scenario.prices: "announced", scenario.rates: "announced"}
    run = scenario.next_run("join")
    assert (run.kind, run.days) == ("asset_triggered", {FIRST: [1, 1]})
    assert pl.read_parquet(scenario.folder / f"{FIRST}.parquet")["rate"].to_list() == [8]
    assert scenario.announce() == {scenario.prices: "unchanged", scenario.rates: "unchanged"}


@scenario(OWN_DAG, AND)
def prices_of_1_october_with_rates_of_2_october_are_refused(scenario):
    scenario.publish_prices(FIRST)
    scenario.publish_rates(SECOND)
    scenario.announce()
    run = scenario.next_run("join")
    assert run.state == "failed"
    assert f"{scenario.rates} has no {FIRST}" in run.log
    assert list(scenario.folder.glob("*.parquet")) == []


@scenario(OWN_DAG, before=three_days)
def a_repeated_version_is_skipped_and_a_one_sided_correction_is_completed(scenario):
    scenario.send(scenario.prices, {"partitions": {FIRST: 1}})
    assert scenario.next_run("join").days == {FIRST: [1, 1]}
    scenario.send(scenario.prices, {"partitions": {FIRST: 1}})
    assert scenario.next_run("join").tasks == {"join": "skipped"}
    scenario.publish_rates(FIRST, 9)
    scenario.send(scenario.rates, {"partitions": {FIRST: 2}})
    assert scenario.next_run("join").days == {FIRST: [1, 2]}
    assert pl.read_parquet(scenario.folder / f"{FIRST}.parquet")["rate"].to_list() == [9]


@scenario(OWN_DAG, before=three_days)
def an_empty_event_is_diagnosed_and_a_missing_one_loses_no_day(scenario):
    scenario.send(scenario.prices, {})
    run = scenario.next_run("join")
    assert run.state == "failed"
    assert "No event of this run names a day" in run.log
    scenario.publish_prices(FIRST, 3)
    scenario.publish_prices(THIRD, 3)
    scenario.send(scenario.prices, {"partitions": {THIRD: 2}})
    assert scenario.next_run("join").days == {FIRST: [2, 1], THIRD: [2, 1]}


@scenario(OWN_DAG, before=three_days)
def the_days_of_a_failed_task_come_again(scenario):
    obstacle = scenario.folder / f"{FIRST}.parquet"
    obstacle.mkdir()
    scenario.send(scenario.prices, {"partitions": {FIRST: 1}})
    assert scenario.next_run("join").state == "failed"
    obstacle.rmdir()
    scenario.send(scenario.prices, {"partitions": {SECOND: 1}})
    assert scenario.next_run("join").days == {FIRST: [1, 1], SECOND: [1, 1]}


@scenario(OWN_DAG, before=three_days)
def a_cleared_task_does_its_days_again(scenario):
    scenario.send(scenario.prices, {"partitions": {FIRST: 1}})
    first = scenario.next_run("join")
    scenario.send(scenario.prices, {"partitions": {SECOND: 1}})
    assert scenario.next_run("join").days == {SECOND: [1, 1]}
    assert scenario.clear("join", first).days == {FIRST: [1, 1]}


@scenario(OWN_DAG, MANUAL_ONLY, three_days)
def a_manual_run_takes_its_day_from_conf_and_from_nothing_else(scenario):
    scenario.publish_prices(SECOND, 3)
    run = scenario.trigger("join", {"partition": SECOND, "versions": {scenario.prices: 1}})
    assert (run.kind, run.days) == ("manual", {SECOND: [1, 1]})
    assert pl.read_parquet(scenario.folder / f"{SECOND}.parquet")["avg"].to_list() == [2]
    run = scenario.trigger("join", logical_date=f"{FIRST}T00:00:00Z")
    assert run.state == "failed"
    assert "This run names no day" in run.log


@scenario(OWN_DAG, BY_INTERVAL, three_days)
def an_interval_run_takes_the_date_of_its_timetables_zone(scenario):
    run = scenario.next_run("join")
    assert (run.kind, run.days) == ("scheduled", {FIRST: [1, 1]})


@scenario(OWN_ASSET)
def the_users_own_asset_is_matched_by_date_too(scenario):
    assert scenario.trigger("orders", {"day": FIRST, "version": 4}).state == "success"
    assert scenario.next_run("margins").tasks == {"compare": "skipped"}
    scenario.publish_prices(FIRST)
    scenario.publish_prices(SECOND)
    scenario.announce()
    assert scenario.next_run("margins").days == {FIRST: [1, 4]}


@pytest.fixture(scope="module")
def outcomes(request, tmp_path_factory):
    items = [item for item in request.session.items if item.module is request.module]
    chosen = [item.callspec.params["name"] for item in items]
    dags, scenarios = tmp_path_factory.mktemp("dags"), {}
    with ExitStack() as running:
        # This fixture lasts longer than the one that hides the user's settings from each test.
        variables = running.enter_context(pytest.MonkeyPatch.context())
        for name in list(os.environ):
            if name.startswith("MARKETDAY_") or name.lower().endswith("_proxy"):
                variables.delenv(name)
        threads = running.enter_context(ThreadPoolExecutor(len(chosen)))
        for number, name in enumerate(chosen):
            example, changes, before, _ = SCENARIOS[name]
            scenario = scenarios[name] = Scenario(f"s{number}", tmp_path_factory.mktemp("scenario"))
            scenario.market = running.enter_context(PracticeMarket([]))
            before(scenario)
            (dags / f"{name}.py").write_text(scenario.adapted(example, changes), encoding="utf-8")
        try:
            api = Api(running.enter_context(airflow_server(dags)))
        except Unavailable as error:
            unavailable(str(error))
        eventually(lambda: parsed(api) == len(chosen), "the DAG files to be parsed")
        for scenario in scenarios.values():
            scenario.api = api
        yield {
            name: threads.submit(SCENARIOS[name][-1], scenario)
            for name, scenario in scenarios.items()
        }


def parsed(api):
    assert [error["stack_trace"] for error in api("importErrors")["import_errors"]] == []
    return len({dag["fileloc"] for dag in api("dags")["dags"]})


@pytest.mark.parametrize("name", SCENARIOS)
def test_on_a_real_scheduler(name, outcomes):
    outcomes[name].result()
