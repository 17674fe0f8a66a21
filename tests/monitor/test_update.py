"""`update` runs each source independently, within its own deadline and rate."""

import json
from datetime import timedelta

import pytest

from marketday import Workspace
from marketday.practice import Fault, generate
from marketday.store import Store
from tests.monitor.helpers import FRIDAY, configure, definition_for
from tests.support.clock import at


@pytest.mark.slow
def test_broken_sources_do_not_affect_the_others(small_site, serve, run):
    stalled = serve(small_site.quotes)
    stalled.spoil(1, Fault.STALL, times=9)
    configure(
        good=definition_for(small_site),
        typo="nonsense = [",
        keyless=definition_for(small_site).replace(".html", ".html?key=${NO_SUCH_KEY}"),
        stalled='deadline = "1s"\n' + definition_for(stalled),
    )
    with at(FRIDAY + timedelta(days=1)):
        output = run("update", "--quiet", status=3)
        lines = map(json.loads, run("status", "--check", "--json", status=3).out.splitlines())
    errors = {line["source"]: line["last_error"] for line in lines}
    assert errors["good"] is None and "not valid TOML" in errors["typo"]
    assert "NO_SUCH_KEY" in errors["keyless"] and "deadline, 1s" in errors["stalled"]
    assert output.out == "" and "good" not in output.err and "stalled: ALARM" in output.err
    assert Workspace().bulletin("good", FRIDAY)


@pytest.mark.slow
def test_backfill_resumes_where_its_deadline_stopped_it(serve, webhook):
    site = serve(generate(days=60, last=FRIDAY, markets=2, products=10))
    site.spoil(45, Fault.STALL)
    workspace = configure('deadline = "5s"', mine=definition_for(site))
    with at(FRIDAY + timedelta(days=1)):
        first = workspace.update()
        assert not first.reports[0].complete and first.reports[0].days_written
        assert first.alarms == {} and webhook.messages == []
        site.requests.clear()
        assert configure(mine=definition_for(site)).update().reports[0].complete
    assert len(site.requests) < 40
    assert len(workspace.prices()) == len(site.quotes)


@pytest.mark.slow
def test_source_that_another_run_is_writing_is_skipped(small_site, run):
    workspace = configure(busy=definition_for(small_site), free=definition_for(small_site))
    with Store(workspace.store).writing("busy", lambda: None):
        assert "busy: skipped" in run("update").err
    assert workspace.prices()["source"].unique().to_list() == ["free"]


@pytest.mark.slow
def test_source_uses_its_own_rate_limit(small_site):
    small_site.quotes = generate(days=30, last=FRIDAY, markets=1, products=3)
    configure(mine="rate = 10\n" + definition_for(small_site)).crawl()
    times = [request.at for request in small_site.requests[-4:]]
    assert times[-1] - times[0] > 0.2
