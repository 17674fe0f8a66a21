from datetime import date

import pytest

from marketday.clean import find_dates

REFERENCE = date(2025, 1, 3)


def found_in(text, *arguments, **options):
    return [
        (text[found.start : found.end], found.date and found.date.isoformat(), found.period)
        for found in find_dates(text, *arguments, **options)
    ]


@pytest.mark.parametrize(
    ("text", "written", "day", "period"),
    [
        ("Price on 29 Mar, 2026", "29 Mar, 2026", "2026-03-29", "day"),
        ("NORTE/BA  PREÇO\r(13/02/2026)", "13/02/2026", "2026-02-13", "day"),
        ("1/7/2022 Hill Market", "1/7/2022", None, "day"),
        ("Straße ﬁve 05-May-25", "05-May-25", "2025-05-05", "day"),
        ("No. 12 - 18 March 2024", "18 March 2024", "2024-03-18", "day"),
        ("日期：115 年 03 月 17 日", "115 年 03 月 17 日", "2026-03-17", "day"),
        ("Average of Oct-24", "Oct-24", "2024-10-01", "month"),
        ("2024 Jan", "2024 Jan", "2024-01-01", "month"),
        ("Prices, 1-31 March 2024", "1-31 March 2024", "2024-03-01", "month"),
        ("Bulletin (05th 09th January, 2026)", "05th 09th January, 2026", "2026-01-05", "week"),
        ("From 03/04/2022 to 19/04/2022", "03/04/2022 to 19/04/2022", "2022-04-03", "week"),
        ("15th – 19 th June, 2026²", "15th – 19 th June, 2026", "2026-06-15", "week"),
        ("2018 1st Week January", "2018 1st Week January", "2018-01-01", "week"),
    ],
)
def test_a_date_is_found_with_its_span_and_period(text, written, day, period):
    assert found_in(text) == [(written, day, period)]
    assert find_dates(text)[0].has_year


@pytest.mark.parametrize(
    ("text", "written", "day", "period"),
    [
        ("Range 2-Jan", "2-Jan", "2025-01-02", "day"),
        ("Range 31-Dec", "31-Dec", "2024-12-31", "day"),
        ("Jan 28", "Jan 28", "2025-01-28", "day"),
        ("1일전 (07/13)", "07/13", "2024-07-13", "day"),
        ("3月17日", "3月17日", "2024-03-17", "day"),
        ("30 Dec - 3 Jan", "30 Dec - 3 Jan", "2024-12-30", "week"),
        ("2024/2025 4th Week December", "2024/2025 4th Week December", "2024-12-22", "week"),
        ("January", "January", "2025-01-01", "month"),
        ("Price (February)", "February", "2024-02-01", "month"),
    ],
)
def test_a_missing_year_comes_from_the_reference(text, written, day, period):
    assert found_in(text, reference=REFERENCE) == [(written, day, period)]
    assert found_in(text) == [(written, None, period)]
    assert not find_dates(text)[0].has_year


def test_a_date_just_after_the_reference_may_be_in_the_next_year():
    assert find_dates("2 Jan", reference=date(2024, 12, 30))[0].date == date(2025, 1, 2)


def test_a_given_year_is_used_as_it_is():
    assert find_dates("December", year=2022)[0].date == date(2022, 12, 1)


def test_a_format_orders_a_day_and_a_month():
    assert found_in("(07/10)", None, REFERENCE) == [("07/10", None, "day")]
    assert found_in("(07/10)", "%m/%d/%Y", REFERENCE) == [("07/10", "2024-07-10", "day")]


def test_a_number_that_may_be_a_day_or_a_year_is_not_guessed():
    assert found_in("Jan-02", None, REFERENCE) == [("Jan-02", None, "month")]
    assert found_in("Jan-02", "%b-%d", REFERENCE) == [("Jan-02", "2025-01-02", "day")]


def test_dates_are_in_the_order_of_the_text():
    days = [day for _, day, _ in found_in("May 2024 against 2023-05-02 and Apr-24")]
    assert days == ["2024-05-01", "2023-05-02", "2024-04-01"]


@pytest.mark.parametrize(
    "text",
    [
        *("12.5-13.5", "10-12", "12.05", "1-19% broken", "2026-27", "Season 2011-12", "44730"),
        *("Tel. 011-2345-6789", "+255 22 2862480", "0712-10-11-12", "HS 0702.00.10", "1655510400"),
        *("Prices may rise", "Top 5 may change", "1 set of knives", "Frutos do mar", "3 out of 5"),
        *("1 Week Ago", "Year Ago 2023", "1/2 kg", "Size 10/12", "Lemon 20 lug", "1개월전"),
        *("Pork Ham (Kasim)", "La Paz 2024", "Página: 2/4"),
    ],
)
def test_prices_codes_and_words_are_not_dates(text):
    assert find_dates(text, reference=REFERENCE) == []
