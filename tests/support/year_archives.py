"""Publishers for the simulated year. Each has a paged list that gains an issue when it is due."""

from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from marketday.practice import PracticeMarket, Quote, Response
from tests.support.document_sites import DAY, HEADER, html, pdf, workbook

_PAGE_SIZE = 5
_LIST = f"""
[request]
url = "SITE/list?page={{page}}"
[paging]
by = "page"
size = {_PAGE_SIZE}
order = "newest-first"
[documents]
links = "ul a"
attachments = "p a"
[values]
market = "m"
currency = "EUR"
DATE
[table]
matching = true
format = "FORMAT"
[columns]
product = "Product"
low = "Min"
high = "Max"
avg = "Average"
"""
_TITLED = _LIST.replace("DATE", 'date = { title = "table" }')


@dataclass
class Publisher:
    """It posts a PDF for each day, after closing. Its files have an ETag."""

    name: str
    site: PracticeMarket
    coming: list[Quote]
    """Newest first. A quote moves to `truth` with its issue."""
    closes: int
    truth: list[Quote] = field(default_factory=list)
    entries: list[str] = field(default_factory=list)
    dead: set[str] = field(default_factory=set)

    definition = _TITLED.replace("FORMAT", "pdf")
    grace = "1d"

    def __post_init__(self):
        self.path = Path(f"{self.name}.toml")
        self.site.route("/list", self._list_page)

    def show(self, today, hour):
        """Post the issues that are due by that hour."""
        last = str(today if hour > self.closes else today - DAY)
        for day in sorted({q.date for q in self.coming if q.date <= last}):
            if self.is_issue_day(day := date.fromisoformat(day)):
                self.truth[:0] = [q for q in self.coming if q.date <= str(day)]
                self.coming = [q for q in self.coming if q.date > str(day)]
                self.post(f"/issues/{day}", f"Prices of {day}", day)

    def is_issue_day(self, day):
        return True

    def post(self, path, text, day):
        self.upload(path, text, day)
        self.entries.insert(0, f'<li><a href="{path}">{text}</a></li>')

    def upload(self, path, text, day):
        self._serve(path, pdf(day, rows=[*map(_cells, self._quotes(day, day))]))

    def edit(self, day):
        """Change a price of the last issued day up to this one, and give that day."""
        place = next(n for n, quote in enumerate(self.truth) if quote.date <= str(day))
        self.truth[place] = self.truth[place]._replace(low="0.01")
        return date.fromisoformat(self.truth[place].date)

    def replace_file(self, day):
        day = self.edit(day)
        self.upload(f"/issues/{day}", f"Prices of {day}", day)

    def post_correction(self, day):
        day = self.edit(day)
        self.post(f"/corrected/{day}", f"Corrected prices of {day}", day)

    def post_notice(self):
        text, path = "Notice: the office has moved", f"/notices/{len(self.entries)}"
        self._serve(path, html(f"<h1>{text}</h1>"))
        self.entries.insert(0, f'<li><a href="{path}">{text}</a></li>')

    def break_next_link(self):
        self.dead.add(f"/issues/{self.coming[-1].date}")

    def _quotes(self, first, last):
        return [quote for quote in self.truth if str(first) <= quote.date <= str(last)]

    def _serve(self, path, response):
        tag = f'"{hash(response.body)}"'

        def answer(request):
            if path in self.dead:
                return Response(status=404)
            is_same = request.headers["If-None-Match"] == tag
            return Response(status=304) if is_same else replace(response, headers={"ETag": tag})

        self.site.route(path, answer)

    def _list_page(self, request):
        shown = self.entries[(int(request.params["page"]) - 1) * _PAGE_SIZE :][:_PAGE_SIZE]
        return html(f"<ul>{''.join(shown)}</ul>") if shown else Response(status=404)


class DailyWorkbooks(Publisher):
    """Each entry is an article, with a workbook attached."""

    definition = _TITLED.replace("FORMAT", "sheet")

    def upload(self, path, text, day):
        self._serve(path, html(f'<h1>{text}</h1><p><a href="{path}.xlsx">Download</a></p>'))
        rows = [HEADER, *map(_cells, self._quotes(day, day))]
        self._serve(f"{path}.xlsx", workbook(f"Prices of {day}", rows))


class WeeklyWorkbooks(Publisher):
    """Friday's workbook has two weeks, so it repeats and may correct the issue before it."""

    definition = _LIST.replace("DATE", "").replace("FORMAT", "sheet") + 'date = "Date"\n'
    grace = "15d"

    def is_issue_day(self, day):
        return day.weekday() == 4

    def upload(self, path, text, day):
        rows = ([quote.date, *_cells(quote)] for quote in self._quotes(day - 13 * DAY, day))
        self._serve(path, workbook("Wholesale prices", [["Date", *HEADER], *rows]))


def _cells(quote):
    return [quote.product, quote.low, quote.high, quote.avg]
