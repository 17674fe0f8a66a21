"""Judges all that is known of a list's documents: which have prices, and which hold days back."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from marketday.crawler.documents.held_days import HeldDays, contradictions
from marketday.crawler.documents.titles import Titles, corrections
from marketday.store.document_index import Content, ListedDocument, PriceFile

_READ = (Content.PRICES, Content.SKIPPED, Content.NOT_READ)


class Review:
    def __init__(self, documents: Sequence[ListedDocument], today: date, *, ordered: bool) -> None:
        self.problems = {document.key: text for document, text in contradictions(documents, today)}
        """Why a document that should have prices has none that can be used, by its key."""
        believed = [d.without_files() if d.key in self.problems else d for d in documents]
        self.held = HeldDays(believed, today, ordered=ordered)
        unread = [document for document in believed if document.content not in _READ]
        titles = Titles(documents if unread else ())
        self.notices: list[ListedDocument] = []
        for document in unread:
            if titles.should_have_prices(document):
                self.problems.setdefault(document.key, document.problem)
            else:
                self.notices.append(document)
        self.files = defaultdict[date, list[tuple[ListedDocument, PriceFile]]](list)
        """For each day, in the order of publication."""
        priced = [document for document in believed if document.files]
        for document in _in_order(priced if self.held.is_ascending else priced[::-1]):
            for file in sorted(document.files, key=lambda file: file.days[-1]):
                for day in file.days:
                    self.files[day].append((document, file))


def _in_order(documents: Sequence[ListedDocument]) -> list[ListedDocument]:
    """A marked correction may be listed as if it were older than the issue that it corrects."""
    ordered = sorted(documents, key=_published)
    places = {document.key: place for place, document in enumerate(ordered)}
    last_of_day = {document.own_day: places[document.key] for document in ordered}
    return sorted(
        ordered,
        key=lambda d: (last_of_day[d.own_day] if corrections(d) else places[d.key], corrections(d)),
    )


def _published(document: ListedDocument) -> tuple[date, bool]:
    """Documents of one day keep the order of the list."""
    return max(*document.days, document.posted or date.min), document.is_listed
