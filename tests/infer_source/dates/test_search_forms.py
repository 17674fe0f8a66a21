"""Each test inspects a page with a search form, and crawls it with the definition as written."""

from datetime import date

import pytest

from marketday import MarketdayError
from marketday.practice import Response
from tests.support.dated_sites import DAYS, TODAY, assert_crawls, grid, parsed, quotes
from tests.support.unknown_sites import infer, page

pytestmark = pytest.mark.slow


def select(name, options):
    return f"<select name={name}>{''.join(f'<option value={v!r}>{t}' for v, t in options)}</select>"


def test_post_after_a_cookie_with_a_token_and_each_option(site):
    kinds = [("fish", "Balık"), ("fruit", "Meyve"), ("greens", "Sebze")]
    issued = []

    def answer(request):
        sent, content = request.params, ""
        if request.method == "POST":
            if sent["k"] != issued[-1] or "s=1" not in request.headers.get("Cookie", ""):
                return Response(status=403)
            variant = {"fruit": 0, "greens": 1}.get(sent["tur"])
            rows = [] if variant is None else quotes(parsed(sent["t1"], "%d.%m.%Y"), None, variant)
            content = grid(rows, "tr", "%d.%m.%Y", "Kayıtlı veri bulunamadı")
        else:
            issued.append(f"key{len(issued)}")
        fields = (
            f"<input type=hidden name=k value={issued[-1]}><input name=t1 placeholder=GG.AA.YYYY>"
        )
        menu = select("tur", [("", "Seçiniz"), *kinds])
        form = f"<form method=post>{fields}{menu}<button>Sorgula</button></form>"
        return page(form + content, headers={"Set-Cookie": "s=1"})

    site.route("/hal", answer)
    infer(f"{site.url}/hal")
    assert set(assert_crawls(variants=(0, 1))["spec"]) == {"Meyve", "Sebze"}


def test_range_with_an_option_for_all_and_links_to_pages(site):
    def results(request):
        sent = request.params
        first, last = (parsed(sent[name], "%d/%m/%Y") for name in ("desde", "hasta"))
        variants = (0, 1) if sent["mercado"] == "-1" else (int(sent["mercado"]),)
        rows = [row for n in variants for row in quotes(first, last, n)]
        number = int(sent.get("pag", 1))
        query = "&".join(f"{name}={sent[name]}" for name in ("desde", "hasta", "mercado"))
        pager = f"<a href='?{query}&pag={number + 1}'>Siguiente</a>" * (number * 30 < len(rows))
        shown = rows[max(number - 1, 0) * 30 :][:30]
        return page(f"{grid(shown, 'es', '%d/%m/%Y', 'No hay registros')}{pager}")

    menu = select("mercado", [("0", "Norte"), ("1", "Sur"), ("-1", "Todos")])
    fields = "Fecha: <input name=desde> Fecha: <input name=hasta>"
    site.route("/", lambda _: page(f"<form action=/buscar>{fields}{menu}</form>"))
    site.route("/buscar", results)
    _, source = infer(f"{site.url}/")
    assert (source.dates.longest, source.paging.by) == (31, "page")
    assert_crawls(variants=(0, 1))


def test_page_in_gbk_that_shows_the_latest_day_of_one_market(site):
    def answer(request):
        sent = request.params
        day = parsed(sent.get("rq")) or DAYS[0]
        menu = select("sc", [("", "请选择市场"), ("0", "城东"), ("1", "城西")])
        form = (
            f"<form><input name=rq value={day}>{menu}<input type=submit name=b value=查询></form>"
        )
        rows = quotes(day, None, int(sent.get("sc") or 0))
        return page(form + grid(rows, "zh", None, "暂无数据"), "gbk")

    site.route("/jg", answer)
    _, source = infer(f"{site.url}/jg")
    assert "b=%B2%E9%D1%AF" in source.request.url
    assert set(assert_crawls(variants=(0, 1))["market"]) == {"城东", "城西"}


def test_menus_for_day_month_and_year(site):
    def answer(request):
        sent, content = request.params, ""
        if sent:
            day = date(int(sent["c"]), int(sent["b"]), int(sent["a"]))
            content = f"<h2>Harga {day}</h2>" + grid(
                quotes(day), "id", None, "Data tidak ditemukan"
            )
        numbers = {"a": range(1, 32), "b": range(1, 13), "c": range(TODAY.year - 3, TODAY.year + 1)}
        menus = "".join(select(name, [(str(n), n) for n in numbers[name]]) for name in numbers)
        return page(f"<form method=post>{menus}<input type=submit value=Tampilkan></form>{content}")

    site.route("/harga", answer)
    _, source = infer(f"{site.url}/harga")
    assert source.request.form == {"a": "{date:%-d}", "b": "{date:%-m}", "c": "{date:%Y}"}
    assert_crawls()


@pytest.mark.parametrize(
    "fields",
    [
        "<table><tr><td>Fecha<td><input name=x></table>",
        "<input id=x name=x><script>$('#x').datepicker({dateFormat: 'dd-mm-yy'});</script>",
        select("x", [(f"{day:%d-%m-%Y}",) * 2 for day in DAYS]),
    ],
    ids=["label in a cell", "calendar in a script", "menu of days"],
)
def test_date_box_whose_name_says_nothing(site, fields):
    def answer(request):
        rows = quotes(parsed(request.params.get("x"), "%d-%m-%Y"))
        return page(f"<form>{fields}</form>{grid(rows, empty='No data')}")

    site.route("/", answer)
    assert infer(f"{site.url}/")[1].request.url.endswith("?x={date:%d-%m-%Y}")


def serve_aspx(site, *, in_session):
    session = {}

    def answer(request):
        sent, day, number = request.params, None, 1
        assert "btnLogin" not in sent
        if "btnFind" in sent:
            day = session["day"] = parsed(sent["txtDate"])
        elif sent.get("__EVENTARGUMENT"):
            day = session["day"] if in_session else parsed(sent["__VIEWSTATE"][1:])
            number = int(sent["__EVENTARGUMENT"][5:])
        rows = quotes(day)
        link = "<a href=\"javascript:__doPostBack('grid','Page${0}')\">{0}</a>"
        pager = " ".join(f"<b>{n}</b>" if n == number else link.format(n) for n in (1, 2) if rows)
        content = grid(rows[4 * number - 4 :][:4], empty="No records found" if day else "")
        return page(
            f"<form method=post><input type=hidden name=__VIEWSTATE value=v{day}>"
            "<input type=password name=pw><input type=submit name=btnLogin value='Log in'>"
            "<input name=txtDate><input type=submit name=btnFind value=Search>"
            f"{content}<div>{pager}</div></form>"
        )

    site.route("/Prices.aspx", answer)
    return f"{site.url}/Prices.aspx"


def test_postback_paging_after_the_search(site):
    assert infer(serve_aspx(site, in_session=False))[1].paging.by == "postback"
    assert_crawls()


def test_search_that_is_kept_in_the_session_holds_days_back(site):
    found, source = infer(serve_aspx(site, in_session=True))
    assert source.paging.cap == 4
    assert any("in its session" in warning for warning in found.warnings)


def test_list_that_already_has_all_days_is_preferred_to_its_form(site):
    def answer(request):
        day = parsed(request.params.get("day"))
        rows = quotes(day) if day else quotes(DAYS[-1], TODAY)
        return page("<form><input type=date name=day></form>" + grid(rows, empty="No data"))

    site.route("/all", answer)
    assert infer(f"{site.url}/all")[1].dates is None


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("<input type=password name=p><button>OK</button>", "login form"),
        ("<input type=email name=e><button>OK</button>", "No prices"),
        ("<textarea name=t></textarea><button>OK</button>", "No prices"),
        ("<input type=file name=f>", "No prices"),
        ("<button>Subscribe</button>", "No prices"),
        ("<img src=/captcha.png><input name=c><button>Search</button>", "CAPTCHA"),
    ],
)
def test_forms_that_are_never_submitted(site, form, message):
    site.route("/", lambda _: page(f"<form method=post><input type=date name=d>{form}</form>"))
    with pytest.raises(MarketdayError, match=message):
        infer(f"{site.url}/")
    assert {request.method for request in site.requests} == {"GET"}
