import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from marketday import MarketdayError, UsageError, Workspace
from marketday.reports.assets import build
from marketday.reports.reporter import Reporter
from marketday.store import HeldBack, withdrawal
from marketday.store.renaming import rename
from tests.support.store_builder import StoreBuilder

slow = pytest.mark.slow

ASSET = "marketday://reports/veg"
WEEKS = [date(2024, 1, 1) + timedelta(weeks=n) for n in range(8)]
REPORT = "[reports.veg]\n"
SINCE = f"{REPORT}since = 2024-01-08\n"
OUTPUT = f'{REPORT}output = "out/veg-{{period}}.html"\n'


@pytest.fixture
def shop(tmp_path):
    """Three whole weeks and two days."""
    shop = StoreBuilder(tmp_path).configure(REPORT)
    shop.daily("tomato", [2] * 7 + [3] * 7 + [4] * 9).publish()
    return shop


@pytest.fixture
def computed(monkeypatch):
    periods, make = [], Reporter.make

    def counting(self, spec, day, *others):
        periods.append(day)
        return make(self, spec, day, *others)

    monkeypatch.setattr(Reporter, "make", counting)
    return periods


def built(shop):
    """Builds the reports alone, which spares the time of the bulletins."""
    done = build.build_report(shop.workspace._parts.reporter, "veg")
    return [(each.partition, each.state, each.version) for each in done]


def figures(shop, period, version):
    return json.loads(shop.workspace.read(ASSET, period, version)["text"].item())["figures"]


def events(shop):
    return [(e.partition, e.version, e.final) for e in shop.workspace.events() if e.asset == ASSET]


def correct(shop, day="2024-01-17", price=4.7):
    shop.quote("tomato", day, price).publish()


def withdraw(shop, first, days, source="mine"):
    drafts = [withdrawal(first + timedelta(n), datetime.now(UTC)) for n in range(days)]
    assert shop.store.commit(shop.store.snapshot().ledger(source), drafts)


def saved(shop, period, **options):
    shop.workspace.save_report("veg", period, stream := io.BytesIO(), **options)
    return stream.getvalue()


@pytest.mark.slow
def test_the_last_whole_period_is_built_once_and_listed(shop, computed):
    assert shop.workspace.reports().rows() == [
        ("veg", "veg", "week", None, None, None, False, False)
    ]
    assert built(shop) == [(WEEKS[2], "built", 1)]
    assert (built(shop), computed, events(shop)) == ([], [WEEKS[2]], [(WEEKS[2], 1, True)])
    assert figures(shop, WEEKS[2], 1)["change"] == pytest.approx(1 / 3)
    listed = shop.workspace.reports().drop("title").rows()
    assert listed == [("veg", "week", WEEKS[2], date(2024, 1, 21), 1, True, False)]
    inputs = shop.store.snapshot().ledger("veg", "reports").days[WEEKS[2]].inputs
    assert list(inputs) == [("prices/mine", WEEKS[1] + timedelta(n), 1) for n in range(14)]


@slow
def test_later_periods_are_all_built_and_no_old_one_is_computed(shop, computed, monkeypatch):
    monkeypatch.setattr(build, "_MAX_PERIODS_PER_COMMIT", 2)
    built(shop)
    shop.daily("tomato", [4] * 20, "2024-01-24").publish()
    assert built(shop) == [(week, "built", 1) for week in WEEKS[3:6]]
    assert computed == WEEKS[2:6]


@slow
@pytest.mark.parametrize("day", ["2024-01-17", "2024-01-10", "2024-01-03", "2023-01-18"])
def test_a_correction_of_any_period_in_the_report_gives_one_new_version(shop, day):
    built(shop)
    correct(shop, day, 2.7)
    assert shop.workspace.reports()["outdated"].to_list() == [True]
    assert built(shop) == [(WEEKS[2], "built", 2)]
    assert events(shop) == [(WEEKS[2], 1, True), (WEEKS[2], 2, True)]
    assert shop.workspace.reports()["outdated"].to_list() == [False]


@slow
def test_a_change_that_leaves_the_content_gives_no_version(shop, computed):
    built(shop)
    correct(shop, price=4)
    shop.configure(f'precedence = ["mine"]\n{REPORT}').workspace.compact(keep=0)
    assert (built(shop), built(shop), len(computed)) == ([], [], 2)
    shutil.rmtree("store/builds")
    assert (built(shop), len(events(shop))) == ([], 1)


@slow
@pytest.mark.parametrize("format", ["docx", "xlsx", "html"])
def test_an_old_revision_is_written_exactly_after_its_prices_expired(shop, format):
    shop.workspace.report(name="veg", to=(original := io.BytesIO()), format=format)
    built(shop)
    correct(shop)
    built(shop)
    shop.workspace.compact(keep=0)
    assert saved(shop, "2024-01-18", format=format, revision=1) == original.getvalue()
    assert saved(shop, WEEKS[2], format=format) != original.getvalue()


@slow
def test_a_period_without_prices_is_withdrawn_until_they_return(shop):
    assert built(shop.configure(SINCE)) == [(WEEKS[1], "built", 1), (WEEKS[2], "built", 1)]
    withdraw(shop, WEEKS[1], 7)
    assert built(shop) == [(WEEKS[1], "withdrawn", 2), (WEEKS[2], "built", 2)]
    with pytest.raises(UsageError, match="is withdrawn"):
        saved(shop, WEEKS[1])
    shop.daily("tomato", [3] * 7, "2024-01-08").publish()
    assert built(shop) == [(WEEKS[1], "built", 3), (WEEKS[2], "built", 3)]


@slow
def test_a_period_with_a_provisional_day_is_not_final(shop):
    shop.quote("tomato", "2024-01-17", 4).publish(provisional=["2024-01-17"])
    built(shop)
    correct(shop, price=4)
    built(shop)
    assert events(shop) == [(WEEKS[2], 1, False), (WEEKS[2], 2, True)]


@slow
def test_held_back_days_make_a_period_incomplete_or_wait(shop):
    built(shop)
    shop.daily("tomato", [4] * 7, "2024-02-05").publish()
    built(shop)
    held = HeldBack(date(2024, 1, 24), date(2024, 2, 4), "the site is down")
    shop.store.save_crawl_state("mine", replace(shop.store.crawl_state("mine"), held_back=(held,)))
    done = built(shop)
    assert {(WEEKS[3], "incomplete", 2), (WEEKS[4], "waiting", None)} <= set(done)
    assert (WEEKS[3], 2, False) in events(shop)


@slow
def test_a_real_report_waits_for_its_index_and_follows_its_correction(shop):
    def index(*rows):
        Path("cpi.csv").write_text("\n".join(["month,index", *rows]))
        options = {"source": "cpi", "kind": "cpi", "currency": "EUR", "replace": True}
        shop.workspace.import_files("cpi.csv", **options)

    shop.daily("tomato", [4] * 37, "2024-01-24").publish()
    index("2023-12,100", "2024-01,100")
    shop.configure(f'{REPORT}by = "month"\nreal = "2023-12"')
    assert built(shop) == [(WEEKS[0], "built", 1), (date(2024, 2, 1), "waiting", None)]
    index("2024-02,200")
    assert built(shop) == [(date(2024, 2, 1), "built", 1)]
    index("2024-02,160")
    assert built(shop) == [(date(2024, 2, 1), "built", 2)]
    assert figures(shop, date(2024, 2, 1), 2)["average"] == 2.5


@slow
def test_other_periods_replace_the_old_ones_and_a_removed_report_stays(shop):
    built(shop)
    shop.configure(f'{REPORT}week_start = "wed"')
    wednesdays = [(date(2024, 1, day), "built", 1) for day in (10, 17)]
    assert built(shop) == sorted([*wednesdays, (WEEKS[2], "withdrawn", 2)])
    shop.configure("").workspace.build()
    assert shop.workspace.reports()["outdated"].to_list() == [False, False]
    assert saved(shop, WEEKS[2], revision=1) != saved(shop, "2024-01-10")


@slow
def test_an_edited_file_is_kept_and_the_new_revision_goes_beside_it(shop):
    file, beside = Path("out/veg-2024-01-15.html"), Path("out/veg-2024-01-15.r3.html")
    built(shop.configure(OUTPUT))
    correct(shop)
    assert built(shop) == [(WEEKS[2], "built", 2), (WEEKS[2], "written", 2)]
    assert file.read_bytes() == saved(shop, WEEKS[2])
    file.write_text("my comment")
    assert built(shop) == []
    correct(shop, price=5.4)
    assert built(shop) == [(WEEKS[2], "built", 3), (WEEKS[2], "conflict", 3)]
    assert (built(shop), file.read_text()) == ([], "my comment")
    assert beside.read_bytes() == saved(shop, WEEKS[2])


@slow
def test_a_failed_write_is_retried(shop):
    Path("out").touch()
    with pytest.raises(MarketdayError, match="cannot be written"):
        built(shop.configure(OUTPUT))
    Path("out").unlink()
    assert built(shop) == [(WEEKS[2], "written", 1)]


@slow
def test_broken_reports_are_named_and_stop_nothing_else(shop, run):
    shop.configure(f'[reports.a]\nbasket = "no"\n[reports.b]\ntemplate = "no.docx"\n{REPORT}')
    ran = run("build", "--store", "store", status=1)
    assert "[reports.a]: marketday.toml has no [baskets.no]" in ran.err
    assert "[reports.b]: Its template no.docx does not exist" in ran.err
    assert "23 bulletins built" in ran.out
    assert f"{ASSET}: 1 report built" in ran.out


@slow
def test_a_missing_item_gives_status_3_and_a_revision_can_be_written(shop, run):
    shop.configure(
        f'store = "store"\n{REPORT}basket = "b"\n'
        '[baskets.b]\nitems = { tomato = 1, potato = 1 }\nfill = "14d"'
    )
    run("build", status=3)
    assert "potato" in run("build", status=3).err
    assert events(shop) == [(WEEKS[2], 1, False)]
    command = "report", "veg", "--date", "2024-01-16", "-o", "a.html", "--revision"
    run(*command, 1)
    assert Path("a.html").read_bytes() == saved(shop, WEEKS[2])
    assert "Its revisions: 1" in run(*command, 2, status=2).err
    assert "cannot be changed" in run(*command, 1, "--lang", "zh", status=2).err


@slow
def test_concurrent_builds_give_one_version_with_the_command_lines_spelling(shop):
    shop.daily("tomato", [9] * 23).publish("other")
    with ThreadPoolExecutor(3) as pool:
        assert [each for done in pool.map(built, [shop] * 3) for each in done] == [
            (WEEKS[2], "built", 1)
        ]
    assert "--source" in " ".join(figures(shop, WEEKS[2], 1)["notes"])


@slow
def test_a_report_keeps_its_name_when_a_source_of_that_name_is_renamed(shop):
    shop.configure("[reports.mine]").workspace.build()
    rename(shop.store, "mine", "new")
    assert shop.store.snapshot().sources("reports") == ["mine"]
    shop.workspace.save_report("mine", WEEKS[2], "a.html")
    assert [status.source for status in shop.workspace.status()] == ["new"]
    assert [mending.source for mending in shop.workspace.mend()] == ["new"]


@pytest.mark.parametrize(
    "path", ["a.docx", "{period}.pdf", "{period}{x}.docx", "s3://{period}.html"]
)
def test_a_wrong_output_is_refused(tmp_path, path):
    with pytest.raises(UsageError, match=r"reports\.veg\.output"):
        _ = StoreBuilder(tmp_path).configure(f'{REPORT}output = "{path}"').workspace


def test_two_reports_cannot_share_a_file(tmp_path):
    tables = (f'[reports.{name}]\noutput = "{name}/../{{period}}.html"\n' for name in "ab")
    (tmp_path / "marketday.toml").write_text("".join(tables), encoding="utf-8")
    with pytest.raises(UsageError, match="two reports have the output"):
        Workspace(folder=tmp_path)
