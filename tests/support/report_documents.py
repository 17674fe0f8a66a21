"""Generated report documents."""

import math
from datetime import date, timedelta

from marketday.reports.document import (
    BarChart,
    Column,
    CommentBox,
    Document,
    Line,
    LineChart,
    Paragraph,
    Section,
    Table,
)

LAST_DAY = date(2024, 3, 17)
COLUMNS = (
    Column("Item"),
    Column("Price", "price"),
    Column("Change", "change"),
    Column("Days", "count"),
)


def document_of(*blocks, language="en", title="Weekly prices"):
    return Document(title, "11 to 17 March", language, LAST_DAY, (Section("Summary", blocks),))


def line_chart(*values):
    labels = tuple(str(LAST_DAY - timedelta(weeks=n)) for n in reversed(range(len(values))))
    return LineChart("Basket", "CNY/kg", labels, (Line("This year", values, "current"),))


def full_report(language="en", items=3):
    """A document with every kind of block."""
    name = "黄瓜" if language == "zh" else "Cucumber"
    rows = tuple((f"{name} {n}", 2.5 + n, (n - 1) / 8, 7) for n in range(items))
    chart = line_chart(*(None if n == 9 else 5 + math.sin(n / 8) for n in range(52)))
    summary = (
        Paragraph("The basket rose by 15.0%.", "lead"),
        chart,
        Table("By category", COLUMNS, rows[:3], note="Means of the markets."),
        CommentBox("Comment", "Write the reasons here."),
    )
    details = (
        BarChart("Movers", (f"{name} 2", f"{name} 0"), (0.125, -0.125)),
        Table("All items", COLUMNS, rows, sheet="Items"),
        Paragraph("marketday report --by week", "code"),
    )
    sections = (Section("Summary", summary), Section("Details", details))
    return Document("Weekly prices", "11 to 17 March", language, LAST_DAY, sections)
