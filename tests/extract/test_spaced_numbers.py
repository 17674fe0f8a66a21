import pytest

from marketday.clean import parse_price
from marketday.extract.spaced_numbers import separate


@pytest.mark.parametrize(
    "column",
    [
        ["120 150", "80", "60", "40"],
        ["120\xa0150", "80,5", "130 160"],
        ["95\n110", "96 000"],
        ["95 | 110"],
        ["Rs 120 150", "Rs 80"],
        ["260 240", "250 - 260", "200 - 210"],
    ],
)
def test_two_numbers_are_rejected(column):
    with pytest.raises(ValueError, match=r"\d and \d+ \(several numbers in one cell\)"):
        parse_price(separate(column)[0])


@pytest.mark.parametrize(
    "column",
    [
        ["1 250", "800", "950"],
        ["120 150", "95 500", "130 000"],
        ["150 000", "80", "95"],
        ["120 500", "90", "400", "12 500"],
        ["1 250,50", "3,20", "12"],
        ["1 250", "1 200 - 1 300", "900 - 950"],
        ["45 50", "40"],
        ["Rs 45", "", "n/a"],
    ],
)
def test_other_cells_are_unchanged(column):
    assert separate(column) is column


@pytest.mark.parametrize("gap", [" ", "\n", " | "])
def test_two_numbers_among_ranges_are_a_range(gap):
    column = [f"240{gap}260", "250 - 260", "80-90", "", f"70{gap}75"]
    assert separate(column) == ["240 - 260", "250 - 260", "80-90", "", "70 - 75"]
