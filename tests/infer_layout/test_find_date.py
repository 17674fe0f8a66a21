"""Which of a document's dates is that of its prices, and how it is written."""

from pathlib import Path

import pytest

from marketday import Workspace
from marketday.errors import UsageError

TABLE = "Product,Price\nOnion,10\nLeek,5\n"
VEGETABLES = f"Prices on 16 May 2024\n{TABLE}"


@pytest.mark.parametrize(
    "line",
    [
        "Published 17 May 2024",
        "Next release: 23 May 2024",
        "compared with 9 May 2024",
        "Issued under Order No. 45 dated 21 June 2019",
        "Prices rose after the heavy rain of 9 May 2024.",
        "发布时间：2024-05-17",
    ],
)
def test_nearer_date_of_something_else_is_not_used(quotes, line):
    assert quotes(f"Prices on 16 May 2024\n{line}\n{TABLE}", "date") == ["2024-05-16"] * 2


def test_second_date_that_could_be_meant_gets_a_warning(inspect):
    found = inspect(f"Prices on 9 May 2024\n{VEGETABLES}")
    assert 'The titles also have the date "9 May 2024". 2024-05-16 is used.' in found.warnings


def test_heading_gives_the_day_of_the_month_in_the_title(quotes):
    assert quotes(f"Prices in May 2024\n13 May\n{TABLE}", "date") == ["2024-05-13"] * 2


@pytest.mark.parametrize(
    ("title", "day"),
    [
        ("Prices on 03/06/2024\nLast issue: 27/05/2024", "2024-06-03"),
        ("Prices on Monday 03/06/2024", "2024-06-03"),
        ("Prices on Wednesday 03/06/2024", "2024-03-06"),
    ],
)
def test_any_evidence_settles_the_order_of_day_and_month(quotes, title, day):
    assert quotes(f"{title}\nProduct,Price\nOnion,10\nLeek,5\n", "date") == [day] * 2


def test_order_of_day_and_month_is_saved_for_an_issue_that_does_not_show_it(inspect):
    inspect(VEGETABLES.replace("16 May 2024", "16/05/2024"))
    Path("next.csv").write_text(VEGETABLES.replace("16 May 2024", "03/06/2024"))
    rows = Workspace().inspect("next.csv", layout="layout.toml").rows
    assert str(rows["date"][0]) == "2024-06-03"


def test_order_of_day_and_month_is_a_question_without_evidence(inspect):
    with pytest.raises(UsageError, match="more than one way"):
        inspect("Prices on 03/06/2024\nProduct,Price\nOnion,10\nLeek,5\n")
