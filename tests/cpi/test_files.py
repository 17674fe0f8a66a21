"""A file is read as a monthly index, or refused with its cause."""

from datetime import date
from decimal import Decimal

import pytest
import xlsxwriter

from marketday import UsageError
from marketday.clean import Vocabulary
from marketday.cpi.series import PriceIndex, month_list, parse_month
from marketday.importer.inputs import hints, open_file
from marketday.importer.reader import FileReader
from marketday.ingest.cpi_pages import cpi_entries
from marketday.ingest.slices import Slice

TWO_MONTHS = {"2023-01-01": 120.5, "2023-02-01": 121.25}


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary.load(())


@pytest.fixture
def read(tmp_path, vocabulary):
    def read(text, **options):
        if not (path := tmp_path / "index").exists():
            path.write_text(text.replace("|", "\n") + "\n")
        reader = FileReader("cpi", hints({"currency": "KES"} | options, "cpi"), vocabulary)
        (file,) = reader.read(open_file(path)).files
        entries = cpi_entries(Slice("", file.page, 0, len(file.page.days)))
        return {str(month): float(value) for month, _, value in entries}, " ".join(file.warnings)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "month,index|2023-01,120.5|2023-02,121.25",
        "period,CPI|2023M01,120.5|2023M02,121.25",
        "Month,All items|Jan 2023,120.5|February 2023*,121.25",
        "month,index|Jan-23,120.5|Feb-23,121.25",
        "month,index|202301,120.5|202302,121.25",
        "month,index|1/2023,120.5|2/2023,121.25",
        "月份,居民消费价格指数(2020年=100)|2023年2月份,121.25|2023年1月,120.5",
        "observation_date,KENCPI|2023-01-31,120.5|2023-02-28,121.25",
        ",cpi|2023-01-01 00:00:00,120.5|2023-02-01 00:00:00,121.25",
        "date,index|01/01/2023,120.5|01/02/2023,121.25",
        "date,index|01/01/2023,120.5|02/01/2023,121.25",
        "year,month,index|2023,1,120.5|2023,2,121.25",
        "Year,Month,Index|2023,January,120.5|,February,121.25",
        "年份,月份,指数|2023年,1月,120.5|2023年,2月,121.25",
        "Country,Year,Period,Value|Kenya,2023,M01,120.5|Kenya,2023,M02,121.25",
        "year,month,index|2023.0,1.0,1.205E+02|2023.0,2.0,1.2125E+02",
        "month,index|,2020=100|2023-01,120.5|2023-02,121.25",
        "mois;indice|2023-01;120,5|2023-02;121,25",
        "CPI and inflation rates||month,index|2023-01,120.5|2023-02,121.25||Source: a bureau",
        "index,date,CPIAUCSL|1,2023-01-01,120.5|2,2023-02-01,121.25",
        "Jahr;Monat;Index|2023;Januar;120,5|2023;Februar;121,25",
        "Month,CPI|Jan 2023 (r),120.5|Feb 2023 (p),121.25",
        "Area,Date,Value|#country+name,#date,|Kenya,2023-01,120.5|Kenya,2023-02,121.25",
        "Title,CPI 2015=100|Release date,15-03-2023|Notes,|2023 JAN,120.5|2023 FEB,121.25",
        "month,CPI (2020=100)|2023-01,120.5|2023-02,121.25|Linked from 2010=100 to 2020=100",
        "month,index|2023-01,120.5|2023-01,120.50|2023-02,121.25",
    ],
)
def test_months_are_read_as_users_write_them(read, text):
    assert read(text) == (TWO_MONTHS, "")


def test_a_workbook_is_read_below_its_title(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "index", {"default_date_format": "mmm-yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Invented figures")
        sheet = book.add_worksheet("Data")
        rows = [["Base: 2019=100"], [], ["Month", "CPI"], [date(2023, 1, 1), 120.5]]
        for n, row in enumerate([*rows, [date(2023, 2, 1), 121.25]]):
            sheet.write_row(n, 0, row)
    assert read("") == (TWO_MONTHS, "")


def test_a_clear_choice_of_column_is_stated_and_can_be_overruled(read):
    text = "date,food_cpi,cpi,inflation|2023-01-01,,120.5,5|2023-02-01,140,121.25,6"
    values, warnings = read(text)
    assert values == TWO_MONTHS
    assert 'read from "cpi", not "food_cpi", "inflation"' in warnings
    food = read(text, columns={"index": "food_cpi"})
    assert food == ({"2023-02-01": 140}, "It has no index for 2023-01.")


@pytest.mark.parametrize(
    ("text", "chosen"),
    [
        ("Release Date,Month,CPI|2023-02-15,202301,120.5|2023-03-15,202302,121.25", "Month"),
        ("Date,Ref period,CPI|2023-02-15,Jan 2023,120.5|2023-03-15,Feb 2023,121.25", "Ref period"),
        (
            "发布日期,统计月份,指数|2023-02-10,2023年1月,120.5|2023-03-10,2023年2月,121.25",
            "统计月份",
        ),
        ("LAST UPDATE,TIME,CPI|17/03/23,2023-01,120.5|17/03/23,2023-02,121.25", "TIME"),
        ("Date,Year,Month,CPI|2023-02-15,2023,1,120.5|2023-03-15,2023,2,121.25", "Month"),
    ],
)
def test_the_period_is_preferred_to_a_date_of_release(read, text, chosen):
    values, warnings = read(text)
    assert values == TWO_MONTHS
    assert f'The month is read from "{chosen}"' in warnings


def test_a_named_column_of_months_is_used_whatever_its_header(read):
    text = "Published,CPI|2023-01-31,120.5|2023-02-28,121.25"
    assert read(text, columns={"month": "Published"}) == (TWO_MONTHS, "")


def test_a_second_header_row_describes_only_its_own_column(read):
    text = "Month,Food,,All items,|,Index,% change,Index,% change|2023-01,130,3.1,120.5,2.2"
    assert read(text, columns={"index": "All items"}) == ({"2023-01-01": 120.5}, "")


def test_a_note_under_the_table_of_a_workbook_is_read(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "index") as book:
        sheet = book.add_worksheet()
        rows = [
            ["月份", "指数"],
            ["2023-01", 102.1],
            ["2023-02", 101],
            [],
            [],
            ["注：上年同月=100"],
        ]
        for n, row in enumerate(rows):
            sheet.write_row(n, 0, row)
    with pytest.raises(UsageError, match="means changes"):
        read("")


def test_rows_of_years_and_months_without_a_value_are_named(read):
    values, warnings = read(
        "month,index|2022,118|2023-01,120.5|2023-02,121.25|2023-03,..|2023Q1,121"
    )
    assert values == TWO_MONTHS
    assert "skipped: 2022, 2023Q1. It has no index for 2023-03." in warnings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("month,urban,rural|2023-01,120,130", 'Choose one with `columns={"index": "HEADER"}'),
        ("month,inflation|2023-01,9.0|2023-02,9.2", '"inflation" means changes'),
        ("month,CPI (% change)|2023-01,9.0|2023-02,9.2", "means changes"),
        ("月份,指数(上年同月=100)|2023年1月,102.1", "上年同月=100"),
        ("居民消费价格指数（上月＝100）|月份,指数|2023年1月,100.8", "means changes"),
        ("月份,指数|,上年同月=100|2023年1月,102.1", "means changes"),
        ("月份,同比,环比|2023年1月,102.1,100.8", "means changes"),
        ("Item,month,Value|Food price inflation,2023-01,12.8", "Food price inflation"),
        ("month,index|2023-01,9.0|2023-02,9.2|2023-03,7.9", "as rates of inflation do"),
        ("month,index|2023-01,9.0%", "no % sign"),
        ("month,index|2023-01,120|2023-02,0", "above zero"),
        ("month,index|2023-01,120|2023-02,-0.3", "above zero"),
        ("month,index|2023-01,120|2023-02,12O", "not a number"),
        ("month,index|2023-01,120|2023-02,121,5", "3 cells, not 2"),
        ("month,index|2023-01,120|2023-13,121", '"2023-13" is not a month'),
        ("month,index|2023-01-01,120|2023-01-16,121", "two values for 2023-01: 120 and 121"),
        ("Kind,month,index|Food,2023-01,130|All,2023-01,120", 'one index (see "Kind")'),
        ("Item,month,index|Food,2023-01,130|All,2023-02,120", 'several items: "Item"'),
        ("month,CPI,Base|2023-01,130,2019|2023-02,128,2020", 'several bases: "Base"'),
        ("month,CPI,UOM|2023-01,130,2019=100|2023-02,128,2020=100", 'several bases: "UOM"'),
        ("month,CPI|,2019=100|2023-01,130|,2020=100|2023-02,128", "several bases: 2019, 2020"),
        ("Release date,CPI|2023-02-15,120", 'Name the column with `columns={"month"'),
        ("Date,Time,CPI|2023-02-15,2023-01-01,120", 'its dates are "Date", "Time"'),
        ("月份,指数|2023-01,102.1|注：上年同月=100", "means changes"),
        ("月份,指数|2023-01,102.1||注：以上年同月为100", "means changes"),
        ("Month,CPI (CPPY=100)|2023-01,102.1", "means changes"),
        ("Месяц,ИПЦ к предыдущему месяцу|2023-01,100.4", "means changes"),
        ("INDICATOR,month,Value|PCPI_PC_CP_A_PT,2023-01,64", "means changes"),
        ("unit,month,Value|RCH_A,2023-01,64", "means changes"),
        ("Mois,Glissement annuel|2023-01,64", "means changes"),
        ("DATE,CPIAUCSL_PC1|2023-01,64", "means changes"),
        ("Year,Month,CPI|2022,November,119|,December,120|,January,121", "no new year"),
        ("Year,Month,CPI|2022,December,120|2022,January,121", "no new year"),
        ("date,CPI|2021-01-01,110|2022-01-01,120", "12 months apart"),
        ("month,CPI|Mar 2022,110|Jun 2022,111|Sep 2022,112", "3 months apart"),
        ("index,date,KENCPI|57,2023-01,120.5|59,2023-02,121.25", "several columns of numbers"),
        ("country,month,index|Kenya,2023-01,120|Uganda,2023-02,121", "Kenya, Uganda"),
        ("currency,month,index|UGX,2023-01,120", "UGX, not KES"),
        ("quarter,index|2023Q1,120|2023Q2,121", "No monthly index"),
        ("Year,Average,Q1|2022,1,2|2023,3,4", "No monthly index"),
        ("2023-01,120|2023-02,121", "No monthly index"),
        ("Year,Jan,Feb|2022,110,111|2023,120,121", "a row for each month"),
    ],
)
def test_what_would_give_wrong_prices_is_refused(read, text, cause):
    with pytest.raises(UsageError) as error:
        read(text)
    assert cause in str(error.value)


def test_an_index_needs_its_currency(read):
    with pytest.raises(UsageError, match="one currency"):
        read("month,index|2023-01,120", currency=None)


def test_figures_that_stay_near_100_get_a_warning(read):
    rows = (f"{2022 + n // 12}-{n % 12 + 1:02},10{n % 3}" for n in range(14))
    assert "上年同月=100" in read("|".join(["month,index", *rows]))[1]


@pytest.mark.parametrize("text", ["2023", "2023Q1", "Jan-Mar 2023", "2023.1", "2023-24", "120.5"])
def test_other_periods_are_no_month(text):
    assert parse_month(text) is None


@pytest.mark.parametrize(
    ("values", "months"),
    [
        ([180, 181, 182, 100, 101, 102], [4]),
        ([106, 106.2, 106.3, 100, 100.1], [4]),
        ([100, 101, 180, 181], [3]),
        ([100, 102, 101, 104, 103], []),
        ([100, 130, 165, 220, 280, 370], []),
    ],
)
def test_a_new_base_is_a_break_and_high_inflation_is_not(values, months):
    series = {date(2023, n, 1): Decimal(value) for n, value in enumerate(values, 1)}
    assert [later.month for _, later in PriceIndex("KES", "cpi", series).breaks()] == months


def test_consecutive_months_are_named_as_a_range():
    days = [date(2022, 12, 3), date(2023, 1, 9), date(2023, 1, 10), date(2023, 3, 1)]
    assert month_list(days) == "2022-12 to 2023-01, 2023-03"
