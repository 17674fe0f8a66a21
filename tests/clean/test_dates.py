from datetime import date

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from marketday.clean import date_formats, find_date, parse_date, weekdays_in

DAY = date(2022, 6, 18)
DAYS = st.dates(date(1950, 1, 1), date(2049, 12, 31))


@pytest.mark.parametrize(
    "text",
    [
        "2022-06-18",
        " 2022-06-18 00:00:00",
        "2022-06-18T23:30:00.123+08:00",
        "2022-06-18T23:30:00Z",
        "2022/6/18 0:00",
        "2022/6/18 上午 10:00",
        "2022.6.18",
        "20220618",
        "20220618093000",
        "2022年6月18日",
        "2022年06月18日 星期六",
        "2022年6月18日（週六）9时30分",
        "111.06.18",
        "111/06/18",
        "1110618",
        "民國111年6月18日",
        "中華民國 111 年 6 月 18 日",
        "44730",
        "44730.5",
        "18 Jun 2022",
        "18-JUN-2022",
        "18jun2022",
        "June 18, 2022 A.D.",
        "Saturday, June 18th, 2022",
        "Sat, 18 Jun 2022 10:00:00 GMT",
        "Sat Jun 18 00:00:00 CST 2022",
        "sábado, 18 de junio de 2022",
        "18 de junho de 2022",
        "le 18 juin 2022",
        "２０２２－０６－１８",
        "२०२२-०६-१८",
        "٢٠٢٢/٠٦/١٨",
        "18/6/2022",
        "6/18/2022 12:00:00 AM",
        "18.06.2022",
        "18/ 06/ 2022",
        "JUNE-18-2022",
        "111 年 06 月 18 日",
        "2022년 6월 18일 (토)",
        "2022. 6. 18.",
        "令和4年6月18日",
        "18 มิถุนายน พ.ศ. 2565",
        "๑๘ มิ.ย. ๖๕",
        "18/06/2565",
        "১৮ জুন ২০২২",
        "18 июня 2022 г.",
        "١٨ يونيو ٢٠٢٢",
        "18 حزيران 2022",
        "Samstag, 18. Juni 2022",
        "18 Haziran 2022 Cumartesi",
        "18 giugno 2022",
        "18 czerwca 2022",
        "Hunyo 18, 2022",
        "ngày 18 tháng 06 năm 2022",
        "1655510400",
        "1655555555000",
        "1655481600",  # midnight in Beijing
        "/Date(1655510400000)/",
        "/Date(1655490000000+0800)/",
    ],
)
def test_unambiguous_forms_need_no_format(text):
    assert parse_date(text) == DAY


@pytest.mark.parametrize(
    "text", ["January 2016", "Jan-2016", "2016年1月", "2016-01", "1er janv. 2016"]
)
def test_a_month_means_its_first_day(text):
    assert parse_date(text) == date(2016, 1, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1992M10", "1992-10-01"),
        ("2025年3月", "2025-03-01"),
        ("令和元年5月", "2019-05-01"),
        ("03/2025", "2025-03-01"),
        ("2024Q2", "2024-04-01"),
        ("2024-W05", "2024-01-29"),
        ("week 37 2021", "2021-09-13"),
        ("2024年第5周", "2024-01-29"),
        ("1st Week January 2019", "2019-01-01"),
        ("4thWeek December 2018", "2018-12-22"),
        ("02nd week of Jan. 2019", "2019-01-08"),
        ("January 2019 (3rd week)", "2019-01-15"),
        ("segunda semana de marzo de 2024", "2024-03-08"),
        ("2024年3月第2周", "2024-03-08"),
        ("Week of 2 May 2024", "2024-05-02"),
        ("18-08-2025 - 22-08-2025", "2025-08-18"),
        ("11-08-2025 - 15-08-2025", "2025-08-11"),
        ("01 a 07/03/2024", "2024-03-01"),
        ("02 -06 December, 2024", "2024-12-02"),
        ("05th 09th January, 2026", "2026-01-05"),
        ("29 December, 2025- 02 January, 2026", "2025-12-29"),
        ("29 - 02 January, 2026", "2025-12-29"),
        ("30 Dec - 3 Jan 2025", "2024-12-30"),
        ("December 2-6, 2024", "2024-12-02"),
        ("December 10-14, 2024", "2024-12-10"),
        ("del 1 al 7 de marzo de 2024", "2024-03-01"),
        ("2024年12月30日至1月5日", "2024-12-30"),
    ],
)
def test_a_period_is_dated_by_its_first_day(text, expected):
    assert parse_date(text) == date.fromisoformat(expected)


@pytest.mark.parametrize(
    "text",
    [
        *("18/06/2079", "Oct-24", "week 54 2021", "5th week February 2023", "Mar 2500"),
        *("01/03/2024 - 07/03/2024", "22-08-2025 - 18-08-2025", "9876543210"),
        *("", "-", "Yesterday", "03/04/2022", "18/06/22", "99.08.01", "16年5月5日", "18-Jun-22"),
        *("2083-05-06", "2565-06-18", "0016-05-05", "2022-02-30", "2022-18-06", "13/13/2022"),
        *("2022", "12345", "2016.05", "2022061809", "6月18日", "2022-06-18 2022-06-19"),
    ],
)
def test_ambiguous_and_impossible_dates_are_unreadable(text):
    assert parse_date(text) is None


@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ("03/04/2022", "%d/%m/%Y", date(2022, 4, 3)),
        ("03/04/2022", "%m/%d/%Y", date(2022, 3, 4)),
        ("3-4-2022 10:30", "%d/%m/%Y", date(2022, 4, 3)),
        ("3.4.22", "%d/%m/%y", date(2022, 4, 3)),
        ("03042022", "%d%m%Y", date(2022, 4, 3)),
        ("2022-04-03", "%d/%m/%Y", date(2022, 4, 3)),
        ("99.08.01", "%Y.%m.%d", date(2010, 8, 1)),
        ("106.08.01", "%Y.%m.%d", date(2017, 8, 1)),
        ("18 jun 22", "%d-%b-%y", DAY),
        ("Oct-24", "%b-%y", date(2024, 10, 1)),
        ("out/24", "%b %y", date(2024, 10, 1)),
        ("Oct 24", "%b-%y", date(2024, 10, 1)),
        ("18/6/2022", "%b-%y", DAY),
        ("June 18-24, 2022", "%b-%y", DAY),
        ("01/03/2024 - 07/03/2024", "%d/%m/%Y", date(2024, 3, 1)),
        ("6/18/2022", "%d/%m/%Y", None),
        ("03/04/85", "%d/%m/%Y", None),
        ("2022111", "%Y%m%d", None),
        ("03/04/2022", "%d/%d/%Q", None),
    ],
)
def test_a_format_gives_the_order_and_nothing_swaps_it(text, format, expected):
    assert parse_date(text, format) == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([], []),
        (["2022-06-18", "", "Total"], []),
        (["05/05/2022"], []),
        (["03/04/2022"], ["%d/%m/%Y", "%m/%d/%Y"]),
        (["03/04/2022", "26/04/2022", "Total", "99/99/2022"], ["%d/%m/%Y"]),
        (["04/26/2022"], ["%m/%d/%Y"]),
        (["26/04/98"], ["%d/%m/%y"]),
        (["26/04/22"], ["%d/%m/%y", "%y/%m/%d"]),
        (["05-May-25"], ["%d-%b-%y"]),
        (["Oct-24", "Nov-24"], ["%b-%y"]),
        (["Jul-01", "Jul-02", "Jul-03"], []),
        (["04-08-2025 - 08-08-2025"], ["%d/%m/%Y", "%m/%d/%Y"]),
        (["04-08-2025 - 08-08-2025", "11-08-2025 - 15-08-2025"], ["%d/%m/%Y"]),
        (["26/04/2022", "04/26/2022"], []),
        (["26/04/2022", "04/26/2022", "03/04/2022"], ["%d/%m/%Y", "%m/%d/%Y"]),
    ],
)
def test_a_column_settles_its_format_or_leaves_the_choice(texts, expected):
    assert date_formats(texts) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("一亩田2022-06-18黄桃价格行情分布", DAY),
        ("2022年6月18日至2022年6月24日价格", DAY),
        ("https://example.org/202206/t20220618_1234567.html", DAY),
        ("https://example.org/2022-06/18/content.htm", DAY),
        ("https://example.org/?day=18%2F06%2F2022", DAY),
        ("Semaine 24 du 18-06-2022 au 24-06-2022", DAY),
        ("Daily prices - June 18, 2022 A.D.", DAY),
        ("Precios del 18 de junio de 2022", DAY),
        ("交易日期：111/06/18", DAY),
        ("Order 99999999 of 18 June 2022", DAY),
        ("Bulletin for May 2022, issued 18 June 2022", DAY),
        ("Bulletin for May 2022", date(2022, 5, 1)),
        ("Bulletin of 12-18 June 2022", DAY),
        ("From 03/04/2022 to 19/04/2022", None),
        ("http://192.168.10.11/list/44730", None),
        ("44730", None),
        ("Prices", None),
    ],
)
def test_the_first_date_in_a_text_is_found(text, expected):
    assert find_date(text) == expected


def test_a_format_settles_a_date_in_a_text():
    assert find_date("From 03/04/2022 to 19/04/2022", "%d/%m/%Y") == date(2022, 4, 3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("quarta-feira, 01/03/2023", {2}),
        ("Monday to Friday", {0, 4}),
        ("01/03/2023 (Wed)", {2}),
        ("2024年3月1日(金)", {4}),
        ("Thứ Hai", {0}),
        ("Sun dried tomato", set()),
        ("Pazar fiyatları", set()),
    ],
)
def test_weekdays_are_found_by_name(text, expected):
    assert weekdays_in(text) == expected


@seed(1)
@settings(deadline=None, database=None)
@given(DAYS, st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%d %b %Y", "%d/%m/%Y", "%m/%d/%Y"]))
@pytest.mark.slow
def test_a_date_is_read_as_itself_or_not_at_all(day, format):
    text = day.strftime(format)
    assert parse_date(text) in (day, None)
    assert parse_date(text, format) == day


@seed(2)
@settings(deadline=None, database=None, max_examples=300)
@given(
    st.text() | st.text("0123456789/-.: 年月日民国may"),
    st.sampled_from([None, "%d/%m/%Y", "%y%m%d", "%Y", "%"]),
)
@pytest.mark.slow
def test_any_text_gives_a_plausible_date_or_none(text, format):
    for found in (parse_date(text, format), find_date(text, format)):
        assert found is None or 1950 <= found.year < 2050
    assert all(parse_date(text, fitting) for fitting in date_formats([text]))
