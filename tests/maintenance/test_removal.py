"""Removing a source, undoing that, and purging it."""

import gzip
import io
import shutil
from datetime import date
from itertools import count
from pathlib import Path

import pytest

from marketday import ExpiredError, MarketdayError, UsageError, Workspace
from marketday.practice import Fault
from marketday.store import SourceRemoved, Store, withdrawal
from marketday.store.files.local import LocalFiles
from marketday.store.table import PriceTable
from tests.support.harness import HTML

DAY = date(2025, 6, 25)
ASSET = "marketday://prices/wrong"


def take(workspace, source, *lines, **options):
    Path("new.csv").write_text("\n".join(["market,date,product,unit,price", *lines]))
    return workspace.import_files("new.csv", source=source, currency="EUR", **options)


def week(market, price):
    return [f"{market},2025-06-{day},leek,kg,{price}" for day in range(23, 28)]


@pytest.fixture
def workspace():
    """The name of one source starts with that of the other."""
    workspace = Workspace("store")
    take(workspace, "wrong-not", *week("Alpha", 1))
    take(workspace, "wrong", *week("Secret", 2), f"Secret,{DAY},onion,kg,secret 1 or 2")
    return workspace


def files_of(store):
    paths = (path for path in Path(store).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths if "locks" not in path.parts}


def contents_of(name, store="store"):
    """The files that have more than the source's list of versions."""
    return [
        path
        for path, content in files_of(store).items()
        if {name, f"source={name}", f"{name}.json"} & {*path.parts}
        if "manifests" not in path.parts or b'"cells"' in gzip.decompress(content)
    ]


@pytest.mark.parametrize("purge", [[], ["--purge"]])
def test_without_yes_it_only_says_what_would_go(workspace, run, purge):
    before = files_of("store")
    ran = run("remove", "wrong", *purge, "--store", "store", status=2)
    assert "wrong: 5 days with 5 rows, 2025-06-23 to 2025-06-27" in ran.out
    assert workspace.command("remove", "wrong", *purge, "--yes") in ran.err
    assert files_of("store") == before
    assert 'Did you mean "wrong"' in run("remove", "wrng", "--store", "store", status=2).err


@pytest.mark.slow
def test_readers_and_derived_data_follow_a_removal_and_its_undo(workspace, run):
    Path("marketday.toml").write_text(
        '[reports.all]\nby = "week"\n[reports.own]\nby = "week"\nsource = ["wrong"]'
    )
    workspace = Workspace("store")
    workspace.build()
    workspace.export("copy.tsv", append=True)
    last, (_, version) = workspace.events()[-1].id, workspace.version()
    out = run("remove", "wrong", "--yes", "--store", "store").out
    assert f"To undo this, run: {workspace.command('restore', 'wrong')}" in out
    assert "wrong is already removed" in run("remove", "wrong", "--yes", "--store", "store").out
    events = [(e.asset, e.rows, e.store_version) for e in workspace.events(after=last)]
    assert events == [(ASSET, 0, version + 1)] * 5

    assert [status.source for status in workspace.status()] == ["wrong-not"]
    assert workspace.analyze.sources() == [m.source for m in workspace.mend()] == ["wrong-not"]
    for table, sources in (("prices", 1), ("quotes", 1), ("rejected", 0)):
        assert workspace.query(f"SELECT count(DISTINCT source) FROM {table}").item() == sources
    assert workspace.docs.search("Secret", section="bulletins") == []
    assert len(workspace.prices(source="wrong", at_version=version)) == 5
    with pytest.raises(MarketdayError, match="restore wrong"):
        workspace.bulletin("wrong", DAY)
    with pytest.raises(MarketdayError, match="restore wrong"):
        workspace.analyze.movers(source="wrong")
    with pytest.raises(UsageError) as raised:
        workspace.prices(source="wrong")
    assert raised.value.args == (str(raised.value),)  # the dashboard shows its first argument
    with pytest.raises(UsageError, match=r"Known: wrong-not\."):
        workspace.prices(source="nosuch")
    workspace.analyze.average(source=["wrong", "wrong-not"], note=(notes := []).append)
    assert notes[0].startswith("Left out: wrong, which was removed.")
    assert {(b.asset.partition("//")[2], b.state) for b in workspace.build()} == {
        ("bulletins/wrong", "withdrawn"),
        ("reports/all", "built"),
        ("reports/own", "withdrawn"),
    }
    workspace.export("copy.tsv", append=True)
    assert len(Path("copy.tsv").read_text().splitlines()) == 1 + 10 + 5

    assert "wrong is restored: 5 days" in run("restore", "wrong", "--store", "store").out
    assert {build.state for build in workspace.build()} == {"built"}
    assert len(workspace.docs.search("Secret", section="bulletins")) == 5
    assert workspace.export("copy.tsv", append=True) == 5


def test_nothing_writes_a_removed_source(workspace):
    stale = Store("store")
    workspace.remove("wrong")
    before = files_of("store")
    for attempt in (
        lambda: take(workspace, "wrong", *week("Beta", 3)),
        lambda: workspace.reparse("wrong"),
        lambda: workspace.mend("wrong"),
        lambda: workspace.restore("wrong", DAY),
        lambda: workspace.accept("wrong", DAY, reason="why not"),
        lambda: workspace.prices(source="wrong"),
        # A crawl that another machine started earlier
        lambda: stale.commit(
            ledger := stale.snapshot().ledger("wrong"), [withdrawal(DAY, ledger.latest[DAY].at)]
        ),
    ):
        with pytest.raises(SourceRemoved, match=r"restore wrong.*--purge.*`sources`"):
            attempt()
    assert files_of("store") == before


@pytest.mark.slow
def test_undo_gives_the_days_as_they_were_without_parsing_them(harness):
    workspace, quotes = harness.workspace, harness.market.quotes
    harness.crawl()
    quotes[0], quotes[30] = quotes[0]._replace(avg="999"), quotes[30]._replace(avg="888")
    harness.crawl()
    workspace.restore("mine", "2025-06-30")
    workspace.withdraw("mine", DAY)
    prices, status = workspace.prices(), workspace.status()
    assert (status[0].withdrawn, status[0].restored) == ((DAY,), (date(2025, 6, 30),))

    assert workspace.remove("mine").days == 19
    with pytest.raises(SourceRemoved):
        harness.crawl()
    assert harness.market.requests == []
    workspace.compact(keep=0)
    harness.define(HTML.replace("[values]", "[values]\nregion = 'North'"))
    assert workspace.restore(harness.path).days == 19
    workspace.compact(keep=0)
    assert workspace.prices().equals(prices) and workspace.status() == status

    harness.define(HTML)
    assert workspace.reparse(harness.path).days_written == 0
    workspace.restore("mine", "2025-06-29")
    assert 888 not in workspace.prices()["avg"].to_list()
    with pytest.raises(UsageError, match="is not removed"):
        workspace.restore("mine")


def test_undo_rebuilds_lost_files_from_the_archive(workspace):
    prices = workspace.prices()
    workspace.remove("wrong")
    shutil.rmtree("store/prices/source=wrong")
    workspace.restore("wrong")
    assert workspace.prices().equals(prices)


def test_store_that_is_rebuilt_from_the_archive_keeps_it_removed(workspace):
    prices = workspace.prices(source="wrong")
    workspace.remove("wrong")
    workspace.compact(keep=0)
    shutil.copytree("store/archive", "new/archive")
    with pytest.raises(SourceRemoved):
        (new := Workspace("new")).reparse("wrong")
    assert new.prices().is_empty() and new.removed_sources() == ["wrong"]
    new.restore("wrong")
    new.reparse("wrong")
    assert new.prices().equals(prices)


@pytest.mark.slow
def test_source_with_only_failed_crawls_is_removed_and_update_says_so(harness, run, no_backoff):
    Path("marketday.toml").write_text('store = "store"\nsources = ["mine.toml"]')
    harness.market.spoil(1, Fault.UNAVAILABLE, times=100)
    update = ["update", "--check", "--quiet", "--base-url", harness.market.url, "--rate", 0]
    run(*update, status=3)
    status = Workspace().status()
    assert "Take it out of the `sources` setting" in run("remove", "mine", "--yes").out
    assert "restore mine" in run(*update, status=1).err
    assert Workspace().status() == [] and "until they are purged: mine" in run("status").out
    run("restore", "mine")
    assert Workspace().status() == status
    run("remove", "mine", "--purge", "--yes")
    assert contents_of("mine") == []
    take(Workspace(), "mine", *week("Alpha", 1))


@pytest.mark.slow
def test_purge_deletes_the_contents_and_keeps_other_sources_and_the_events(workspace):
    workspace.build()
    workspace.export("copy.tsv", append=True)
    take(workspace, "wrong-not", *week("Alpha", 5), replace=True)
    take(workspace, "wrong", f"Secret,{DAY},leek,kg,7", replace=True)
    Path("store/damaged/archive/wrong").mkdir(parents=True)
    Path("store/damaged/archive/wrong/old.warc.gz").write_text("secret")
    events, (_, version) = workspace.events(), workspace.version()
    assert {path.parts[1] for path in contents_of("wrong")} == {
        *("archive", "bulletins", "damaged", "manifests", "prices")
    }
    assert workspace.remove("wrong", purge=True).days == 5
    assert workspace.remove("wrong", purge=True).days == 0
    assert contents_of("wrong") == workspace.removed_sources() == []
    assert workspace.docs.follow_bulletins().unchanged == 5
    assert workspace.events()[: len(events)] == events
    assert [event.rows for event in workspace.events(after=len(events))] == [0] * 10
    workspace.compact()

    assert workspace.read("marketday://prices/wrong-not", DAY, 1)["avg"].to_list() == [1]
    assert len(workspace.prices(source="wrong-not", at_version=version)) == 5
    for attempt in (
        lambda: workspace.prices(at_version=version),
        lambda: workspace.rejected(source="wrong", at_version=version),
        lambda: workspace.read(ASSET, DAY, 1),
        lambda: workspace.read("marketday://bulletins/wrong", DAY, 1),
    ):
        with pytest.raises(ExpiredError, match="purged"):
            attempt()
    with pytest.raises(ExpiredError):
        workspace.export(out := io.BytesIO(), at_version=version)
    assert out.getvalue() == b""
    for attempt in (lambda: workspace.restore("wrong"), lambda: workspace.prices(source="wrong")):
        with pytest.raises(UsageError, match="was purged"):
            attempt()
    workspace.export("copy.tsv", append=True)
    lines = [line.split("\t") for line in Path("copy.tsv").read_text().splitlines()]
    last_products = {line[2]: line[3] for line in lines if line[0] == "wrong"}
    assert [*last_products.values()] == [""] * 5
    workspace.build()
    workspace.compact(keep=0)
    assert [m.source for m in workspace.mend()] == ["wrong-not"] and contents_of("wrong") == []


@pytest.mark.slow
def test_purged_name_is_free_for_a_crawl_an_import_and_another_kind(harness):
    workspace = harness.workspace
    take(workspace, "mine", *week("Alpha", 1))
    workspace.withdraw("mine", DAY)
    workspace.remove("mine", purge=True)
    assert harness.crawl().complete and harness.days() == harness.truth
    assert workspace.read("marketday://prices/mine", DAY, 3).height == 27
    with pytest.raises(UsageError, match="no earlier version"):
        workspace.restore("mine", DAY)

    workspace.remove("mine", purge=True)
    assert take(workspace, "mine", *week("Beta", 2)).notes == ()
    (status,) = workspace.status()
    assert (status.days, status.withdrawn, status.gaps, status.last_attempt) == (5, (), (), None)

    workspace.remove("mine", purge=True)
    Path("fx.csv").write_text(f"date,currency,rate\n{DAY},USD,1.1")
    workspace.import_files("fx.csv", source="mine", kind="rates", currency="EUR")
    assert workspace.prices().is_empty()
    rates = workspace.prices(source="mine")
    assert workspace.remove("mine").kind == "rates"
    workspace.restore("mine")
    assert len(rates) == 1 and workspace.prices(source="mine").equals(rates)
    workspace.remove("mine", purge=True)
    assert contents_of("mine") == []


@pytest.mark.slow
def test_purge_also_deletes_what_a_source_had_under_its_former_name(harness):
    workspace = harness.workspace
    harness.crawl()
    _, version = workspace.version()
    harness.define('name = "ours"\nrenamed_from = "mine"\n' + HTML)
    harness.crawl()
    workspace.remove("ours", purge=True)
    assert contents_of("mine") == contents_of("ours") == []
    for attempt in (
        lambda: workspace.prices(at_version=version),
        lambda: workspace.read("marketday://prices/mine", DAY, 1),
    ):
        with pytest.raises(ExpiredError, match="purged"):
            attempt()
    workspace.compact()
    assert harness.crawl().complete and harness.days() == harness.truth
    assert [status.source for status in workspace.status()] == ["ours"]


class Killed(BaseException):
    pass


@pytest.mark.slow
@pytest.mark.parametrize("command", ["remove", "restore", "purge"])
def test_each_step_can_be_interrupted(workspace, command, monkeypatch):
    workspace.build()
    whole = workspace.prices()
    without = whole.filter(source="wrong-not")
    if command == "restore":
        workspace.remove("wrong")

    def act(workspace):
        if command == "restore":
            return workspace.restore("wrong")
        return workspace.remove("wrong", purge=command == "purge")

    def dying(function, steps_left):
        def step(*args):
            if not steps_left:
                raise Killed
            steps_left.pop()
            return function(*args)

        return step

    for steps in count():
        copy, steps_left = Workspace(shutil.copytree("store", f"copy-{steps}")), [1] * steps
        with monkeypatch.context() as patch:
            for owner, name in (
                (LocalFiles, "commit"),
                (LocalFiles, "delete"),
                (PriceTable, "commit"),
            ):
                patch.setattr(owner, name, dying(getattr(owner, name), steps_left))
            try:
                act(copy)
                break
            except Killed:
                copy = Workspace(copy.store)
        assert copy.prices().equals(whole) or copy.prices().equals(without)
        act(copy)
        assert copy.prices().equals(whole if command == "restore" else without)
        assert sum(event.asset == ASSET for event in copy.events()) == 10 + 5 * (
            command == "restore"
        )
        assert (contents_of("wrong", copy.store) == []) == (command == "purge")
    assert steps >= 3
