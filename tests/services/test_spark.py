"""Executors in processes of their own, writing to HDFS."""

import json
import os
import re
import shutil
import signal
import subprocess
import threading
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from marketday.practice import Fault, Response, generate
from tests.monitor.helpers import configure, definition_for
from tests.support.harness import HTML, JSON_COLUMNS, Harness, json_page
from tests.support.skips import unavailable

pytestmark = pytest.mark.slow

SPARK = ("--engine", "spark", "--master", "local-cluster[2,1,1024]", "--json")
MANUAL = Path(__file__).resolve().parents[2] / "docs" / "cluster.md"
READER = """
import sys
from pyspark.sql import SparkSession

example, statements = sys.argv[1:]
builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", False)
spark = builder.config("spark.sql.shuffle.partitions", 1).enableHiveSupport().getOrCreate()
exec(example)
prices.write.parquet("from-example")
for statement in statements.split(";")[:-1]:
    spark.sql(statement)
spark.table("prices").write.parquet("from-view")
"""


@pytest.fixture(autouse=True)
def spark_on_loopback(tmp_path, monkeypatch, no_other_servers):
    if not (find_spec("pyspark") and shutil.which("java")):
        unavailable("Spark needs pyspark, and Java 17 on PATH")
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("SPARK_LOCAL_DIRS", str(tmp_path / "spark"))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # short runs start sooner


@pytest.fixture
def market(serve):
    """Sixty days on 81 pages."""
    return serve(generate(days=60, products=9))


def executors_of(process):
    listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,pgid=,args="], encoding="utf-8")
    return [
        int(pid)
        for pid, group, command in (line.split(maxsplit=2) for line in listing.splitlines())
        if int(group) == process.pid and "CoarseGrainedExecutorBackend" in command
    ]


def test_executors_share_the_rate_and_publish_what_a_local_crawl_does(
    harness, market, machine, tmp_path
):
    rate, window = 8, 3
    market.storm(share=0.05, faults=[Fault.CUT])
    process = machine.crawl_until(30, harness, "--rate", rate, *SPARK)
    assert len(executors_of(process)) == 2
    assert json.loads(machine.finish(process).stdout)["proof"] == "counted"

    times = [request.at for request in market.requests]
    busiest = max(sum(start <= at < start + window for at in times) for start in times)
    assert busiest <= rate * window + 4  # two executors at the full rate would make 48

    local = Harness(tmp_path, market)
    local.crawl()
    here, there = (each.workspace.prices().drop("page") for each in (local, harness))
    assert there.equals(here) and harness.days() == harness.truth


def test_executor_killed_mid_crawl_doubles_nothing(harness, market, machine):
    def kill_executors(*_):  # one of them is waiting for this response, so its task must run again
        for executor in executors_of(process):
            os.kill(executor, signal.SIGKILL)
        return Response(status=503)

    market.spoil(50, kill_executors)
    process = machine.start(*harness.arguments("--concurrency", 2, *SPARK))
    done = machine.finish(process)
    assert json.loads(done.stdout)["days_written"] == 60
    assert harness.asked.count(50) == 2 and "HTTP 503" not in done.stderr, "no task ran twice"
    assert harness.days() == harness.truth
    report = harness.workspace.reparse(harness.path)
    assert (report.rows, report.days_written) == (len(market.quotes), 0)


def test_executors_replies_are_judged_like_local_ones(harness, market, machine):
    def answer(request):
        rows = [quote for quote in market.quotes if quote.date == request.params["d"]]
        fault = faults.pop(request.params["d"], json_page)
        return fault(rows)

    days = sorted(harness.truth)
    faults = dict.fromkeys(days[10:16], lambda rows: json_page([]))
    faults[days[40]] = lambda rows: json_page(rows[:1])
    faults[days[50]] = lambda _: Response(status=302, headers={"Location": "/latest"})
    market.route("/x", answer)
    market.route("/latest", lambda _: json_page(market.quotes[:27]))
    harness.define(
        f'request.url = "http://127.0.0.1/x?d={{date}}"\ndates.earliest = {days[0]}\n'
        f'table = {{ format = "json", at = "rows" }}\n{JSON_COLUMNS}'
    )
    machine.run(*harness.arguments("--to", days[-1], *SPARK))
    assert not faults and harness.days() == harness.truth


def test_sources_run_side_by_side_and_the_deadline_stops_an_executor(market, serve, machine):
    def after_the_other_site(request, response):
        met.append(stalled.wait(30))
        return response

    def stall(request, response):
        stalled.set()
        return Response(delivery="stall")

    slow, stalled, met = serve(market.quotes), threading.Event(), []
    slow.spoil(20, stall, times=9)
    market.spoil(20, after_the_other_site)
    workspace = configure(
        'engine = "spark"\nmaster = "local[2]"\ntimeout = 300',
        good=definition_for(market),
        slow='deadline = "20s"\n' + definition_for(slow),
    )
    output, _ = machine.start("update", "--json").communicate(timeout=120)
    assert met == [True] and "deadline, 20s" in output
    assert len(workspace.prices(source="good")) == len(market.quotes)


def test_reparse_applies_a_corrected_definition_to_the_archive(harness, market, machine):
    harness.define(HTML.replace('"CNY"', '"USD"'))
    harness.crawl()
    harness.define(HTML)
    market.requests.clear()
    report = machine.run("reparse", harness.path, "--store", harness.workspace.store, *SPARK)
    assert json.loads(report)["days_written"] == 60
    assert set(harness.workspace.prices()["currency"]) == {"CNY"}
    assert harness.days() == harness.truth and harness.asked == []


def test_manuals_pyspark_example_and_hive_view_give_the_current_rows(
    harness, market, root, machine
):
    def crawl_and_append():
        harness.crawl()
        harness.workspace.export(f"{root}/text/prices.tsv", format="tsv", append=True)

    def block(language):
        (code,) = re.findall(rf"```{language}\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
        code = code.replace("hdfs://namenode:8020/marketday", harness.workspace.store)
        return code.replace("hdfs://namenode:8020", root)

    crawl_and_append()
    awkward = {"product": '=leek\\net "A|B"', "unit": "cartload", "low": "9", "high": "1"}
    market.quotes[0] = market.quotes[0]._replace(**awkward)
    crawl_and_append()
    machine.finish(machine.python("-c", READER, block("python"), block("sql")))

    stored = harness.workspace.prices()
    # Text cannot tell an empty list from none.
    snapshot = pl.read_parquet("from-view/*.parquet").with_columns(pl.col("flags").fill_null([]))
    assert set(snapshot["version"]) == {1, 2}
    for read in (pl.read_parquet("from-example/*.parquet"), snapshot):
        assert_frame_equal(read.select(stored.columns), stored, check_row_order=False)
