"""From a list's address to a source that stores exactly the site's prices."""

import json
from datetime import date
from pathlib import Path

import pytest

from marketday.errors import MarketdayError
from marketday.practice import Response
from tests.support.document_sites import (
    CHINESE,
    CHINESE_HEADER,
    DAY,
    DAYS,
    HEADER,
    Portal,
    html,
    in_pages,
    pdf,
    prices,
    table,
    truth,
    workbook,
)

UNDATED = "Wholesale prices in EUR per kg"
DATED = "{day.month}月{day.day}日蔬菜价格"
slow = pytest.mark.slow


def assert_stores(portal, address, expected, *columns):
    found = portal.inspect(address)
    report = portal.crawl()
    assert (portal.stored(*columns), report.missing) == (expected, ()), found.definition
    return found


def chinese_news(portal, article, title=DATED, more=(), heading=DATED):
    """Articles are posted a day late, and a script draws the pager."""
    entries = [*more]
    for day in DAYS:
        path, text = f"/jg/{day + DAY:%Y%m}/t{day.toordinal()}.html", title.format(day=day)
        head = f"<h1>{heading.format(day=day)}</h1><p>{day + DAY} 09:30</p>"
        portal.pages[path] = html(head + article(day), text)
        entries.append((day, f'<li><a href="{path}">{text}</a><span>{day + DAY}</span></li>'))
    pages = in_pages([item for _, item in sorted(entries, reverse=True)], 4)
    for number, items in enumerate(pages):
        pager = f'<script>createPageHTML({len(pages)}, {number}, "index", "html")</script>'
        name = f"index_{number}" if number else "index"
        portal.pages[f"/jg/{name}.html"] = html(f'<ul class="news">{"".join(items)}</ul>{pager}')


def inline(day, level=1):
    return "<p>单位：元/公斤</p>" + table([CHINESE_HEADER, *prices(day, CHINESE, level)])


@pytest.mark.slow
@pytest.mark.parametrize("title", [DATED, pytest.param("蔬菜价格", marks=slow)])
def test_article_is_dated_by_its_title_and_not_by_its_posting(portal, title):
    chinese_news(portal, inline, title)
    assert_stores(portal, "/jg/index.html", truth(DAYS, CHINESE))


@slow
@pytest.mark.parametrize(
    "text",
    [
        "<p>据监测，{0.month}月{0.day}日我市蔬菜价格如下：</p>",
        "<p>据市价格监测中心对全市主要农贸市场的监测，{0.month}月{0.day}日我市蔬菜价格总体平稳，具体如下。</p>",
        "<p>据监测，{0.year}年{0.month}月{0.day}日我市蔬菜价格如下</p>",
        "<p>发布日期：{1.year}年{1.month}月{1.day}日</p><p>据监测，{0.month}月{0.day}日我市蔬菜价格如下</p>",
        "<p>{1.year}年{1.month}月{1.day}日</p><p>据监测，{0.month}月{0.day}日我市蔬菜价格如下</p>",
    ],
)
def test_date_in_a_sentence_beats_the_day_of_posting(portal, text):
    def article(day):
        return text.format(day, day + DAY) + inline(day)

    chinese_news(portal, article, "蔬菜价格", heading="蔬菜价格")
    assert_stores(portal, "/jg/index.html", truth(DAYS, CHINESE))


@slow
def test_documents_that_only_their_rows_date_get_a_warning(portal):
    chinese_news(portal, inline, "蔬菜价格", heading="蔬菜价格")
    assert any("day of posting" in text for text in portal.inspect("/jg/index.html").warnings)


@slow
def test_attachment_of_a_kind_that_no_sample_had_is_not_missed(portal):
    def article(day):
        rows, path = [CHINESE_HEADER, *prices(day, "甲乙丙")], f"/f/{day.toordinal()}.xlsx"
        portal.pages[path] = workbook("蔬菜价格（元/公斤）", rows)
        return f'<div class="text">{inline(day)}{f"<a href={path}>附件</a>" * (day in late)}</div>'

    late = []
    chinese_news(portal, article)
    portal.inspect("/jg/index.html")
    late.append(DAYS[0])
    chinese_news(portal, article)
    assert [gap.last for gap in portal.crawl().missing] == late
    assert portal.stored() == truth(DAYS[1:], CHINESE)


@slow
def test_table_that_every_issue_has_and_the_layout_omits_is_named(portal):
    def article(day):
        fish = [["水产", "零售价"], *([name, "14.50"] for name in ("草鱼", "鲤鱼", "鲫鱼"))]
        return inline(day) + table(fish)

    chinese_news(portal, article)
    found = portal.inspect("/jg/index.html", columns={"product": "品种", "avg": "平均价"})
    assert any("NOT READ" in text and "水产" in text for text in found.warnings)
    assert (portal.crawl().missing, portal.stored()) == ((), truth(DAYS, CHINESE))


@slow
def test_attachment_is_read_in_one_format_and_the_footers_file_is_not(portal):
    portal.pages["/forms/permit.xlsx"] = workbook("Permit", [["Name"]])

    def attached(day):
        rows = [CHINESE_HEADER, *prices(day, CHINESE)]
        portal.pages[f"/f/{day.toordinal()}.xlsx"] = workbook(
            "蔬菜价格（元/公斤）", rows, f"{day:%d}"
        )
        files = (f'<a href="/f/{day.toordinal()}.{kind}">附件</a>' for kind in ("pdf", "xlsx"))
        return f'<div class="text">{"".join(files)}</div><a href="/forms/permit.xlsx">表格</a>'

    chinese_news(portal, attached)
    assert_stores(portal, "/jg/index.html", truth(DAYS, CHINESE))
    assert not any(path.endswith((".pdf", "permit.xlsx")) for path in portal.requests)


@slow
def test_old_issues_are_inline_and_new_ones_attached(portal):
    def article(day):
        rows = [CHINESE_HEADER, *prices(day, CHINESE)]
        portal.pages[f"/f/{day.toordinal()}.xlsx"] = workbook("蔬菜价格（元/公斤）", rows)
        return inline(day) if day.year == 2024 else f'<a href="/f/{day.toordinal()}.xlsx">附件</a>'

    chinese_news(portal, article)
    assert_stores(portal, "/jg/index.html", truth(DAYS, CHINESE))


@slow
def test_weekly_averages_among_daily_issues_are_skipped(portal):
    text = "第1周蔬菜均价（12月30日-1月5日）"
    portal.pages["/jg/202501/t1.html"] = html(f"<h1>{text}</h1>{inline(DAYS[0], 9)}")
    entry = f'<li><a href="/jg/202501/t1.html">{text}</a><span>2025-01-06</span></li>'
    chinese_news(portal, inline, more=[(DAYS[1], entry)])
    found = assert_stores(portal, "/jg/index.html", truth(DAYS, CHINESE))
    assert any("longer period" in warning for warning in found.warnings)


@slow
@pytest.mark.parametrize(
    ("title", "names"), [("Prices at {name}, {day:%d %B %Y}", ["North Quay", "Old Town"])]
)
def test_two_markets_in_one_list_are_told_apart_by_their_titles(portal, title, names):
    links, expected = "", truth([])
    for day in DAYS:
        for level, name in enumerate(names, 1):
            path = f"/f/{day.toordinal()}{level}.pdf"
            portal.pages[path] = pdf(day, rows=prices(day, level=level))
            links += f'<li><a href="{path}">{title.format(day=day, name=name)}</a></li>'
            expected.update((*row, name) for row in truth([day], level=level))
    portal.pages["/list"] = html(f"<ul>{links}</ul>")
    assert_stores(portal, "/list", expected, "market")


ROWS = {
    "date in a cell": '<td>{day:%d/%m/%Y}<td>Boletín<td><a href="{file}">Ver</a><td>{size} KB',
    "icon and title": '<td><a href="{file}"><img></a><td><a href="{file}">{day:%d.%m.%Y}</a>',
    "posting date in the link": '<td><a href="{file}">Prices of {day:%d %B} <i>{posted}</i></a>',
    "script": """<td>{day:%d %b %Y}<td><a href="#" onclick="window.open('{file}')">View</a>""",
}


@slow
@pytest.mark.parametrize("row", ROWS)
def test_undated_file_takes_the_date_of_its_row(portal, row):
    lines = ""
    for n, day in enumerate(DAYS):
        portal.pages[f"/files/{70 - n}.pdf"] = pdf(day, UNDATED)
        lines += "<tr>" + ROWS[row].format(
            day=day, posted=day + DAY, file=f"/files/{70 - n}.pdf", size=90 + n
        )
    portal.pages["/list"] = html(f"<table>{lines}</table>")
    assert_stores(portal, "/list", truth())


@slow
@pytest.mark.parametrize("name", ["{:%Y-%m-%d}", "cot{:%d%m%y}", "{:%m-%d-%Y}", "{:%Y/%m/%d}/p"])
def test_undated_file_takes_the_date_of_its_address(portal, name):
    paths = {day: f"/files/{name.format(day)}.pdf" for day in DAYS}
    portal.pages |= {path: pdf(day, UNDATED) for day, path in paths.items()}
    portal.pages["/list"] = html("".join(f'<p><a href="{p}">PDF</a></p>' for p in paths.values()))
    assert_stores(portal, "/list", truth())


@slow
@pytest.mark.parametrize("start", ["/prices", "/prices/2025"])
def test_lists_of_other_years_are_followed(portal, start):
    years = '<a href="/prices/2025">2025</a> <a href="/prices/2024">2024</a>'
    portal.pages["/prices"] = html(years)
    portal.pages |= {f"/f/{day.toordinal()}.pdf": pdf(day, UNDATED) for day in DAYS}
    for year in (2024, 2025):
        days = (day for day in DAYS if day.year == year)
        items = (f'<li><a href="/f/{day.toordinal()}.pdf">{day:%d %B}</a></li>' for day in days)
        portal.pages[f"/prices/{year}"] = html(f"{years}<ul>{''.join(items)}</ul>")
    assert_stores(portal, start, truth())


@slow
def test_files_on_another_host_name_that_host(portal, tmp_path):
    files = Portal(tmp_path / "other")
    files.pages = {f"/{day}.pdf": pdf(day) for day in DAYS}
    links = (f'<li><a href="{files.url}/{day}.pdf">Prices</a></li>' for day in DAYS)
    portal.pages["/list"] = html(f"<ul>{''.join(links)}</ul>")
    found = assert_stores(portal, "/list", truth())
    files.server.stop()
    assert f'hosts = ["{files.url.removeprefix("http://")}"]' in found.definition


@slow
def test_list_with_a_sidebar_and_year_only_on_the_article(portal):
    side = "".join(f'<li><a href="/?p={n}">Fair on {n} May 2024</a></li>' for n in range(1, 9))
    pages = in_pages(DAYS, 4)
    for number, days in enumerate(pages, 1):
        posts = ""
        for day in days:
            title, path = f"Market prices, {day:%B} {day.day}", f"/?p={day.toordinal()}"
            head = f'<h1>{title}</h1><time datetime="{day + DAY}T08:00">Posted</time>'
            portal.pages[path] = html(f"{head}<p>EUR per kg</p>{table([HEADER, *prices(day)])}")
            posts += (
                f'<article><h2><a href="{path}">{title}</a></h2><a href="/tag">Tag</a></article>'
            )
        older = f'<a class="next" href="/prices/page/{number + 1}">Older posts</a>'
        body = f"<main>{posts}{older * (number < len(pages))}</main><aside><ul>{side}</ul></aside>"
        portal.pages[f"/prices/page/{number}" if number > 1 else "/prices"] = html(body)
    assert_stores(portal, "/prices", truth())


@slow
@pytest.mark.parametrize("is_copied", [False, True])
def test_list_in_json(portal, is_copied):
    portal.pages |= {f"/f/{day.toordinal()}.pdf": pdf(day) for day in DAYS}
    for number, days in enumerate([*in_pages(DAYS, 4), []], 1):
        records = [
            {"name": "Prices", "url": f"/f/{d.toordinal()}.pdf", "at": str(d + DAY)} for d in days
        ]
        body = json.dumps({"total": len(DAYS), "data": records}).encode()
        portal.pages[f"/api?page={number}"] = Response(body, content_type="application/json")
    Path("copied.txt").write_text(f"curl '{portal.url}/api?page=1' -b 'SESSION=a1b2c3d4e5f6'")
    target = "copied.txt" if is_copied else f"{portal.url}/api?page=1"
    found = portal.workspace.inspect(target, write=portal.path, rate=0)
    assert (portal.crawl().missing, portal.stored()) == ((), truth())
    assert "a1b2c3" not in found.definition


@slow
def test_pager_that_cannot_be_followed_is_never_called_complete(portal):
    portal.pages |= {f"/f/{day}.pdf": pdf(day) for day in DAYS}
    links = "".join(f'<li><a href="/f/{day}.pdf">Prices</a></li>' for day in DAYS[:4])
    pager = '<p>Page 1 of 3</p><a href="javascript:turn()">Next</a>'
    portal.pages["/list"] = html(f"<ul>{links}</ul>{pager}")
    assert any("NOT THE WHOLE LIST" in warning for warning in portal.inspect("/list").warnings)
    assert [gap.last for gap in portal.crawl().missing] == [date(2025, 1, 2)]
    assert portal.stored() == truth(DAYS[:4])


def test_pages_for_each_product_are_not_taken_for_issues(portal):
    for name in ("1", "2", "3"):
        rows = table([HEADER, *prices(DAYS[0])])
        portal.pages[f"/prices/{name}"] = html(f"<h1>Prices {DAYS[0]}</h1>{rows}")
    links = (f'<li><a href="/prices/{n}">Prices of hall {n}</a></li>' for n in "123")
    portal.pages["/list"] = html(f"<ul>{''.join(links)}</ul>")
    with pytest.raises(MarketdayError, match="depth"):
        portal.inspect("/list")
