import pytest

from marketday.errors import PageError
from tests.support.grids import only_table

HEADER = "Name,Size,Price\n"


def rows(text):
    return ["|".join(row) for row in only_table(text).rows if row]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('fig,big,1\nyam,",2\nnut,wee,3\noat,",4\n', "fig|big|1 yam|big|2 nut|wee|3 oat|wee|4"),
        ('fig,big,1\r\n",wee,2\r\n", " ,3\r\n', "fig|big|1 fig|wee|2 fig|wee|3"),
        ('fig,big,1\nyam,big,"\nnut,wee,"\n', "fig|big|1 yam|big|1 nut|wee|1"),
        ('fig,big,1\n"a,b",",2\n', "fig|big|1 a,b|big|2"),
    ],
)
def test_ditto_mark_repeats_the_cell_above(text, expected):
    assert rows(HEADER + text)[1:] == expected.split()


@pytest.mark.parametrize("size", [",", ",big", "big,", "\nbig\n", "big,\n"])
def test_quoted_cell_is_not_a_ditto_mark(size):
    assert rows(f'{HEADER}fig,"{size}",1\nyam,wee,2\n')[1:] == [
        f"fig|{size.strip()}|1",
        "yam|wee|2",
    ]


def test_file_that_ends_after_an_opening_quote_is_cut_short():
    with pytest.raises(PageError, match="cut short"):
        rows(f'{HEADER}fig,big,1\nyam,big,"')


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Name,Price\nfig; big,1\nyam; big,2\nnut; wee,3", "nut; wee|3"),
        ("Prices, May\nName;Price\nfig;1,5\nyam;2,5\nnut;3,5", "nut|3,5"),
        ("Prices, May\nName;Size;Price, EUR\nfig;big;1,5\nyam;big;2,5", "yam|big|2,5"),
    ],
)
def test_delimiter_fits_the_header(text, last):
    assert rows(text)[-1] == last
