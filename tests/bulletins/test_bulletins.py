import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from marketday import MarketdayError, UsageError, Workspace
from marketday.bulletins import reword
from marketday.store import Store
from tests.support.ecb_site import EcbSite

PRICES = """\
market,date,product,unit,low,avg,high
North,2025-06-26,leek,kg,,2,
North,2025-06-26,potato,kg,,1,
North,2025-06-26,kale,kg,,3,
North,2025-06-26,pear,kg,,5,
North,2025-06-26,fig,kg,,9,
South,2025-06-27,leek,kg,,100,
North,2025-06-30,leek,kg,3,,5
North,2025-06-30,potato,kg,,0.4,
North,2025-06-30,potato,kg,,0.6,
North,2025-06-30,kale,kg,,3,
North,2025-06-30,pear,kg,4,50,6
North,2025-06-30,<b>|*melon*,kg,,70,
South,2025-06-30,leek,kg,,110,
"""


def configured(harness, settings=""):
    Path("marketday.toml").write_text(settings)
    return Workspace(harness.workspace.store)


def load(workspace, text=PRICES, source="town"):
    Path("prices.csv").write_text(text)
    workspace.import_files("prices.csv", source=source, currency="CNY", replace=True)


def built(workspace, state="built"):
    return [(b.partition.day, b.version) for b in workspace.build() if b.state == state]


def section(text, title):
    return re.search(rf"### {title}\n\n(.*?)(\n\n|$)", text, re.DOTALL)[1]


@pytest.mark.slow
def test_each_market_is_compared_like_with_like_against_its_own_previous_day(harness):
    load(workspace := harness.workspace)
    workspace.build()
    north, south = (workspace.bulletin("town", "2025-06-30", market=m) for m in ("North", "South"))
    assert (
        "Since 2025-06-26, prices changed by **0.0%** overall. Of 3 matched items, 1 rose, 1 fell"
        in north
    )
    assert (
        section(north, "Key prices").splitlines()[2] == "| potato | CNY/kg | 0.50 | 1.00 | -50.0% |"
    )
    assert section(north, "Largest rises").splitlines()[2:] == [
        "| leek | CNY/kg | 4.00 | 2.00 | +100.0% |"
    ]
    assert section(north, "New") == r"\<b\>\|\*melon\*"
    assert section(north, "No longer listed") == "fig"
    assert section(north, "All products").strip() == r"leek, potato, kale, pear, \<b\>\|\*melon\*"
    assert "| pear | average outside the range | 4.00 | 50.00 | 6.00 |" in north
    assert "Since 2025-06-27, prices changed by **+10.0%**" in south and "North" not in south
    assert "first day" in workspace.bulletin("town", "2025-06-27")
    with pytest.raises(UsageError, match='Did you mean "North"'):
        workspace.bulletin("town", "2025-06-30", market="Nort")


def test_front_matter_follows_the_format_of_documents_whatever_the_sources_name(harness):
    load(harness.workspace, source="城北_1")
    with pytest.raises(MarketdayError, match="marketday build"):
        harness.workspace.bulletin("城北_1", "2025-06-30")
    harness.workspace.build()
    front = json.loads(harness.workspace.bulletin("城北_1", "2025-06-30").split("---\n")[1])
    assert list(front) == [
        "doc_id",
        "title",
        "url",
        "section",
        "tags",
        "identifiers",
        "visibility",
        "revision",
        "modified",
    ]
    assert re.fullmatch("[a-z0-9-]+", front["doc_id"]) and re.fullmatch(
        r"/articles/[a-z0-9/-]+\.html", front["url"]
    )


@pytest.mark.slow
def test_correction_rebuilds_just_what_depends_on_it_and_so_does_a_late_day(harness):
    load(workspace := harness.workspace)
    assert built(workspace) == [(26, 1), (27, 1), (30, 1)]
    assert workspace.build() == []
    load(workspace, PRICES.replace("fig,kg,,9", "fig,kg,,8"))
    assert built(workspace) == [(26, 2), (30, 2)]
    load(workspace, PRICES + "South,2025-06-29,leek,kg,,110,\n")
    assert built(workspace) == [(26, 3), (29, 1), (30, 3)]
    workspace.compact(keep=0)
    assert (
        '"revision": 1' in workspace.read("marketday://bulletins/town", "2025-06-30", 1)["text"][0]
    )
    assert len(list(Path(workspace.store, "bulletins").rglob("*.parquet"))) == 1


@pytest.mark.slow
def test_bulletin_waits_for_the_rates_of_its_own_day_and_follows_them(harness):
    load(workspace := configured(harness, 'currency = "USD"\nlanguage = "zh"'))
    ecb = EcbSite(harness.market, harness.workspace).fix("2025-06-26", "2025-06-27", cny="10")
    ecb.crawl()
    assert built(workspace) == [(26, 1), (27, 1)]
    assert built(workspace, "waiting") == [(30, None)]
    ecb.fix("2025-06-27", "2025-06-30", cny="5").crawl()
    assert built(workspace) == [(27, 2), (30, 1)]
    text = workspace.bulletin("town", "2025-06-30")
    assert "按 2025-06-30 汇率，1 CNY = 0.25 USD。" in text and "| +10.0% | 27.50 |" in text
    assert built(configured(harness)) == [(26, 2), (27, 3), (30, 2)]


@pytest.mark.slow
def test_update_crawls_builds_and_says_that_an_open_day_is_provisional(harness, market, run):
    tomorrow = str(datetime.now(UTC).date() + timedelta(days=1))
    market.quotes = [quote._replace(date=tomorrow) for quote in market.quotes[:27]]
    Path("marketday.toml").write_text('sources = ["mine.toml"]')
    assert "1 bulletin built" in run("update", "--base-url", market.url, "--rate", 0).out
    text = run("bulletin", "mine", tomorrow).out
    assert "Provisional" in text and "All 27 rows were received" in text
    assert len(run("events", "--json").out.splitlines()) == 2
    Path("marketday.toml").write_text('sources = ["mine.toml"]\ncurrency = "USD"')
    assert "waiting" in run("build", status=3).err
    assert "waiting" in run("update", "--base-url", market.url, "--rate", 0).err


@pytest.mark.slow
def test_translation_equals_the_bulletin_that_is_built_in_that_language(harness):
    names = ['"Zork, red"', "Zork", "甲、乙", "Blip (dry)", *(f"item {n}." for n in range(14))]
    rows = [f"North,2025-06-27,{name},元/斤,,1234.5," for name in names]
    rows += [f"North,2025-06-30,{name},元/斤,9,2000,1" for name in names[1:]]
    rows += [",2025-06-30,Zork,kg,,3,", "North,2025-06-30,Blip,kg,,3,"]
    load(harness.workspace, "\n".join([PRICES.splitlines()[0], *rows]))
    EcbSite(harness.market, harness.workspace).fix("2025-06-27", "2025-06-30", cny="8").crawl()
    stored, translated = {}, {}
    for own, other in (("en", "zh"), ("zh", "en")):
        workspace = configured(harness, f'currency = "USD"\nlanguage = "{own}"')
        for build in workspace.build():
            day = build.partition
            stored[own, day] = workspace.read(build.asset, day, build.version)["text"][0]
            assert workspace.bulletin("town", day) == stored[own, day]
            translated[other, day] = workspace.bulletin("town", day, language=other)
    assert len(stored) == 4
    for key, text in stored.items():
        assert re.sub('"revision": .', "", translated[key]) == re.sub('"revision": .', "", text)


@pytest.mark.slow
def test_product_is_translated_beside_the_markets_own_name(harness):
    rows = ["North,2025-06-30,大白菜,元/斤,,2,", 'North,2025-06-30,"Potatoes (Irish, red)",kg,,3,']
    load(workspace := harness.workspace, "\n".join([PRICES.splitlines()[0], *rows]))
    workspace.build()
    english, chinese = (workspace.bulletin("town", "2025-06-30", language=x) for x in ("en", "zh"))
    assert "| chinese cabbage *大白菜* | 元/斤 | 2.00 |" in english
    assert "| Potatoes (Irish, red) | CNY/kg | 3.00 |" in english
    assert section(chinese, "全部品种").strip() == "大白菜、土豆 *Potatoes (Irish, red)*"
    assert "The day is final. Rows read from the source: 2.\n" in english
    with pytest.raises(UsageError, match="must be en or zh"):
        workspace.bulletin("town", "2025-06-30", language="de")


def test_earlier_wording_is_replaced_when_it_is_read():
    earlier = (
        "# a 2025-06-30 价格日报\n\n"
        "本日数据已定稿。共 1,200 条，各页均完整；数据来源未公布总条数。\n\n"
        "| 品种 | 单位 | 价格 |\n| --- | --- | --: |\n| 葱 | CNY/元/斤 | 1.00 |\n| 蒜 | CNY/斤 |  |"
    )
    assert reword(earlier) == (
        "# a 2025-06-30 价格日报\n\n本日数据已定稿。共读取 1,200 条。\n\n"
        "| 品种 | 单位 | 价格 |\n| --- | --- | --: |\n| 葱 | 元/斤 | 1.00 |\n| 蒜 | CNY/斤 |  |"
    )


@pytest.mark.slow
def test_list_has_the_built_bulletins_and_marks_those_whose_inputs_changed(harness):
    def listed(workspace):
        return {day.day: old for day, old in workspace.bulletins()["date", "outdated"].rows()}

    workspace = harness.workspace
    assert listed(workspace) == {}
    load(workspace)
    assert listed(workspace) == {}
    workspace.build()
    settings = 'currency = "USD"\nlanguage = "zh"'
    assert listed(configured(harness, settings)) == {26: False, 27: False, 30: False}
    load(workspace, PRICES.splitlines()[0] + "\nSouth,2025-06-29,leek,kg,,50,\n")
    assert listed(workspace) == {26: False, 27: False, 30: True}
    assert "**+10.0%**" in workspace.bulletin("town", "2025-06-30", language="en")
    workspace.withdraw("town", "2025-06-26")
    assert listed(workspace) == {27: False, 30: True}


def test_items_are_the_series_of_the_analyses():
    lines = [
        "date,state,market,product,spec,unit,price",
        *("2024-03-04,,甲,番茄,none,斤,2", "2024-03-05,,甲,番茄,,公斤,5"),
        *("2024-03-04,A,Twin,Leek,,kg,10", "2024-03-05,A,Twin,LEEK,,kg,11"),
        *("2024-03-04,B,Twin,Leek,,kg,20", "2024-03-05,B,Twin,Leek,,kg,10"),
    ]
    Path("marketday.toml").write_text('language = "en"')
    Path("a.csv").write_text("\n".join(lines), encoding="utf-8")
    (workspace := Workspace()).import_files("a.csv", source="a", currency="CNY")
    workspace.build()
    for market, row in {
        "甲": "| 番茄 | CNY/公斤 | 5.00 | 4.00 | +25.0% |",
        "Twin (A)": "| LEEK | CNY/kg | 11.00 | 10.00 | +10.0% |",
        "Twin (B)": "| Leek | CNY/kg | 10.00 | 20.00 | -50.0% |",
    }.items():
        text = workspace.bulletin("a", "2024-03-05", market=market)
        assert row in text and "No longer listed" not in text


def test_new_and_ended_items_of_one_name_have_their_units():
    lines = [
        "date,product,spec,unit,price",
        *('2024-03-04,leek,"big, washed",box,20', '2024-03-05,leek,"big, washed",bag,9'),
        *("2024-03-04,Zzz,,kg,2", "2024-03-04,Zzz,,bunch,1", "2024-03-05,Zzz,,kg,2"),
        "2024-03-05,Yyy,,kg,2",
    ]
    Path("marketday.toml").write_text('language = "en"')
    load(workspace := Workspace(), "\n".join(lines))
    workspace.build()
    english, chinese = (workspace.bulletin("town", "2024-03-05", language=x) for x in ("en", "zh"))
    assert section(english, "New") == "leek (big, washed) · CNY/bag, Yyy"
    assert section(english, "No longer listed") == "leek (big, washed) · CNY/box, Zzz · CNY/bunch"
    assert section(chinese, "新增品种").endswith(" *leek*（big, washed） · CNY/bag、Yyy")


@pytest.mark.slow
def test_alias_rebuilds_the_bulletins_whose_markets_it_joins(harness):
    lines = [
        "date,state,market,product,unit,price",
        *("2025-06-25,A,North,leek,kg,2", "2025-06-26,A,North,leek,kg,2"),
        *("2025-06-26,B,South,leek,kg,2", "2025-06-27,B,South,leek,kg,2"),
        "2025-06-27,A,North Hall,leek,kg,3",
    ]
    load(workspace := harness.workspace, "\n".join(lines))
    workspace.build()
    workspace = configured(harness, 'markets = { "North Hall" = "North" }')
    assert workspace.bulletins().sort("date")["outdated"].to_list() == [False, False, True]
    assert built(workspace) == [(27, 2)] and not built(workspace)
    assert "**+50.0%**" in workspace.bulletin("town", "2025-06-27")
    workspace = configured(harness)
    assert built(workspace) == [(27, 3)]
    assert "**+50.0%**" not in workspace.bulletin("town", "2025-06-27")


def test_half_a_range_is_counted_on_both_days_that_use_it(harness):
    days = ("25,10,30", "26,10,", "27,10,30", "28,10,30")
    lines = ["product,unit,date,low,high", *(f"leek,kg,2025-06-{day}" for day in days)]
    load(workspace := harness.workspace, "\n".join(lines))
    workspace.build()
    texts = [workspace.bulletin("town", f"2025-06-{day}") for day in range(25, 29)]
    assert ["in these figures: 1." in text for text in texts] == [False, True, True, False]
    assert "有 1 条报价只有最低价" in workspace.bulletin("town", "2025-06-26", language="zh")


def test_rows_that_several_markets_could_own_are_named(harness):
    rows = (f"2025-06-26,Twin,{state},leek,kg,2" for state in ("A", "", "B"))
    lines = ["date,market,state,product,unit,price", *rows, "2025-06-26,Lone,,leek,kg,2"]
    load(workspace := harness.workspace, "\n".join(lines))
    workspace.build()
    markets = ("Twin", "Twin (A)", "Lone")
    texts = [workspace.bulletin("town", "2025-06-26", market=market) for market in markets]
    assert ["These rows have no region" in text for text in texts] == [True, False, False]


@pytest.mark.slow
def test_command_warns_of_an_outdated_bulletin_and_prints_it_unchanged(harness, run):
    load(workspace := harness.workspace)
    workspace.build()
    arguments = "bulletin", "town", "2025-06-30", "--store", workspace.store
    before = run(*arguments)
    load(workspace, PRICES.replace(",110,", ",120,"))
    after = run(*arguments)
    assert (after.status, after.out, before.err) == (0, before.out, "")
    assert "out of date" in after.err and workspace.command("build") in after.err


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "zh"])
def test_chinese_bulletin_translates_the_trade(harness, language):
    workspace = configured(harness, f'language = "{language}"')
    load(workspace, "market,date,product,spec,unit,price\nNorth,2025-06-30,Zzz,Retail,kg,2")
    workspace.build()
    assert "| Zzz（零售） |" in workspace.bulletin("town", "2025-06-30", language="zh")
    assert "| Zzz (Retail) |" in workspace.bulletin("town", "2025-06-30", language="en")
    assert ("Zzz（零售）" in workspace.bulletin("town", "2025-06-30")) == (language == "zh")


@pytest.mark.slow
def test_markets_are_told_apart_as_in_the_analyses():
    lines = [
        "date,state,market,product,unit,price",
        *("2024-03-04,,Old Name,Leek,kg,1", "2024-03-05,,New,Leek,kg,2"),
        *("2024-03-05,A,Twin,Leek,kg,20", "2024-03-05,B,Twin,Leek,kg,30"),
        "2024-03-05,,Twin (A),Leek,kg,50",
    ]
    Path("marketday.toml").write_text('language = "en"\n[markets]\n"Old Name" = "New"')
    Path("a.csv").write_text("\n".join(lines))
    (workspace := Workspace()).import_files("a.csv", source="a", currency="EUR")
    workspace.build()
    assert not workspace.bulletins()["outdated"].any()
    for market, shown in {"Old Name": "+100.0%", "Twin · A": "20.00", "Twin (A)": "50.00"}.items():
        assert shown in workspace.bulletin("a", "2024-03-05", market=market)


@pytest.mark.slow
def test_sources_share_a_commit_and_one_that_was_built_meanwhile_is_checked_again(
    harness, monkeypatch
):
    workspace, commit_all = configured(harness), Store.commit_all
    for source in ("a", "b", "c"):
        load(workspace, source=source)
    before = workspace.version()[1]

    def after_another_process(store, publications):
        monkeypatch.setattr(Store, "commit_all", commit_all)
        Store(store.url).commit(publications[1].base, publications[1].drafts)
        commit_all(store, publications)

    monkeypatch.setattr(Store, "commit_all", after_another_process)
    assert {build.asset[-1] for build in workspace.build()} == {"a", "c"}
    assert workspace.version()[1] == before + 2
    listed = workspace.bulletins()
    assert set(listed["source"]) == {"a", "b", "c"} and set(listed["revision"]) == {1}
