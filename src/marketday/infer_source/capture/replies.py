"""Sends single requests to the site, and reduces each reply to the prices that it has."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from marketday.clean import Vocabulary
from marketday.errors import MarketdayError, PageError
from marketday.extract import Document
from marketday.http import Client, FetchSettings, Network, NullRecorder, Secrets
from marketday.infer_layout import Hints, NoPrices, infer_layout
from marketday.infer_source.probe import PROBE_RETRIES, ProbeClient
from marketday.infer_source.sampler import Sample, as_crawled
from marketday.ingest.pages import parse_page
from marketday.messages import Request, Response
from marketday.paginators.indicators.totals import declared_counts
from marketday.sources import RequestTemplate

_SERIES = ("market", "region", "product", "spec", "origin", "unit")


@dataclass(frozen=True, slots=True)
class Prices:
    """Two replies have equal `Prices` if they show the same page of the same list."""

    rows: tuple[str, ...]
    """Sorted, so that their order does not matter."""
    counts: tuple[tuple[str, int], ...]
    """The numbers of rows and pages that the reply declares."""
    response: Response = field(compare=False, repr=False)
    series: frozenset[tuple[str, ...]] = field(compare=False, repr=False)
    """What the rows are the prices of."""

    @property
    def list_size(self) -> int:
        declared = dict(reversed(self.counts))
        return max(len(self.rows), declared.get("total", len(self.rows) * declared.get("pages", 1)))


Reading = Prices | MarketdayError
"""The error is `NoPrices`, a `PageError`, or a question that the user must answer by an option."""


def is_question(reading: Reading) -> bool:
    return not isinstance(reading, Prices | NoPrices | PageError)


@dataclass(frozen=True, slots=True)
class Reader:
    network: Network
    settings: FetchSettings
    hints: Hints
    vocabulary: Vocabulary

    def probe_client(self, secrets: Secrets) -> ProbeClient:
        return ProbeClient(self.network, self.settings, secrets, self.hints, self.vocabulary)

    def new_client(self, url: str, secrets: Secrets | None = None) -> Client:
        """It has no cookies yet, so that one request cannot pass because of an earlier one."""
        secrets = secrets or Secrets(RequestTemplate(url=url), set())
        return Client(self.network, self.settings, secrets, NullRecorder())

    def fetch(self, client: Client, request: Request, retries: int = PROBE_RETRIES) -> Response:
        retries = min(retries, self.settings.retries)
        return self.network.run(client.fetch(request, lambda response, _: response, retries))

    def read(self, response: Response) -> Reading:
        # The date may be in the request alone. That is found out later, and any date will do here.
        hints = replace(self.hints, date=self.hints.date or datetime.now(UTC).date())
        try:
            layout = infer_layout(Document(response), hints, self.vocabulary).layout
            document = as_crawled(response, layout)
            sample = Sample(document, parse_page(document, layout), layout.table.format, "utf-8")
            counts = [count for count in declared_counts(sample) if count.is_reliable]
        except MarketdayError as error:
            return error
        if not sample:
            return NoPrices("The price table has no rows.")
        rows = tuple(sorted("\t".join(map(str, row)) for row in sample.rows))
        fields = sample.page.cells.fields
        series = frozenset(zip(*(fields[name] for name in _SERIES if name in fields), strict=True))
        return Prices(rows, tuple((count.key, count.value) for count in counts), response, series)
