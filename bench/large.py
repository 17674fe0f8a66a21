"""A market of five million generated rows over ten years."""

from collections.abc import Sequence
from datetime import date, timedelta

from marketday import practice
from marketday.practice import Quote

LAST = date(2025, 6, 30)
YEARS, MARKETS, GRADES = 10, 8, 8
PAGE_ROWS = 1000


class Graded(Sequence[Quote]):
    """The practice market's rows, each in several grades, which are generated on request."""

    def __init__(self) -> None:
        days = (LAST - LAST.replace(year=LAST.year - YEARS) + timedelta(days=1)).days
        self._plain = practice.generate(days=days, last=LAST, markets=MARKETS, products=24)

    def __len__(self) -> int:
        return len(self._plain) * GRADES

    def count_of(self, product: str, market: str) -> int:
        return GRADES * sum((q.product, q.market) == (product, market) for q in self._plain)

    def __getitem__(self, position: int) -> Quote:
        quote, grade = self._plain[position // GRADES], position % GRADES
        prices = {
            name: f"{float(getattr(quote, name)) * (1 + grade / 20):.2f}"
            for name in ("low", "avg", "high")
        }
        return quote._replace(spec=f"{quote.spec}{grade + 1}号", **prices)
