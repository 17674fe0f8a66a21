"""Widens a list's rules to the other documents on its page: in other columns, lists or boxes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from marketday.crawler.documents.list_walk import entries_elsewhere, list_entries
from marketday.crawler.documents.titles import shape
from marketday.extract.link_dates import link_dates
from marketday.extract.link_list import Link
from marketday.infer_source.documents.issues import Issue, IssueReader, prices_in
from marketday.infer_source.documents.link_lists import is_beside_content, is_file
from marketday.infer_source.links.url_patterns import pattern_for
from marketday.infer_source.probe import ProbedPage
from marketday.sources import DocumentList
from marketday.urls import path_and_query

_MAX_GROUPS = 12
_MAX_TRIES = 2
_MAX_STRAYS = 3


@dataclass
class OtherGroups:
    """Changes the rules of `reader`, and adds the documents that it accepts to `issues`."""

    page: ProbedPage
    reader: IssueReader
    issues: list[Issue]

    def __post_init__(self) -> None:
        self._read = {issue.entry.url: issue for issue in self.issues}

    def add(self, candidates: Sequence[DocumentList]) -> None:
        for rules in candidates[:_MAX_GROUPS]:
            self._add_group(rules)
        self._add_strays()
        # Which entries are selected decides what each one's row is.
        current = {link.url: link for link in self._entries(self.reader.rules)}
        for n, issue in enumerate(self.issues):
            if (link := current.get(issue.entry.url, issue.entry)) != issue.entry:
                self.issues[n] = self.reader.read(link)

    def _add_group(self, other: DocumentList) -> None:
        rules = self.reader.rules
        known, group = self._entries(rules), self._entries(other)
        listed = {link.url for link in known}
        new = [link for link in group if link.url not in listed]
        if not new or is_beside_content(self.page.document, other):
            return
        if len(new) == 1 and re.search(self._pattern(known), path_and_query(new[0].url)):
            return  # a box with the newest issue is not a part of the paged list
        issue = next((i for i in map(self._issue, new[:_MAX_TRIES]) if i.pages), None)
        if issue and not self._is_second_format(issue, new, known):
            keys = {"links": f"{rules.links}, {other.links}"}
            if rules.pattern or other.pattern:
                patterns = rules.pattern or _any_of(known), other.pattern or _any_of(group)
                keys["pattern"] = "|".join(patterns)
            self.reader.rules = rules.model_copy(update=keys)
            self.issues.append(issue)

    def _is_second_format(self, issue: Issue, group: Sequence[Link], known: Sequence[Link]) -> bool:
        """Whether the known entries have all of the group's days, and the sample's prices."""
        if not {*map(self._day, group)} <= {*map(self._day, known)}:
            return False
        twins = [link for link in known if self._day(link) == self._day(issue.entry)]
        return any(_prices(self._issue(twin)) == _prices(issue) for twin in twins[:_MAX_GROUPS])

    def _add_strays(self) -> None:
        """Sets `also`, unless the site has many other things at addresses of the same kind."""
        known = self._entries(self.reader.rules)
        rules = self.reader.rules.model_copy(update={"also": self._pattern(known)})
        strays = entries_elsewhere(self.page.document, rules, self.page.encoding)
        titles = {shape(issue.entry.text) for issue in self.issues if issue.pages}
        strays.sort(key=lambda link: shape(link.text) not in titles)
        samples = [*map(self._issue, strays[:_MAX_STRAYS])]
        wanted = [i for i in samples if i.pages and not self._is_second_format(i, [i.entry], known)]
        titles = {shape(issue.entry.text) for issue in wanted}
        unwanted = [path_and_query(link.url) for link in strays if shape(link.text) not in titles]
        if wanted or len(unwanted) <= _MAX_STRAYS * any(map(is_file, known)):
            also = self._pattern(known, unwanted)
            self.reader.rules = rules.model_copy(update={"also": also})
            self.issues += wanted

    def _pattern(self, known: Sequence[Link], unwanted: Sequence[str] = ()) -> str:
        """For the addresses of the entries that are like those with prices."""
        priced = [issue.entry for issue in self.issues if issue.pages]
        titles = {shape(link.text) for link in priced}
        alike = [*priced, *(link for link in known if shape(link.text) in titles)]
        return pattern_for((path_and_query(link.url) for link in alike), unwanted)

    def _entries(self, rules: DocumentList) -> list[Link]:
        return list_entries(self.page.document, rules, self.page.encoding)

    def _issue(self, link: Link) -> Issue:
        if link.url not in self._read:
            self._read[link.url] = self.reader.read(link)
        return self._read[link.url]

    def _day(self, link: Link) -> date | None:
        rules = self.reader.rules
        return link_dates(link, rules.date_format, rules.url_date_format).first


def _any_of(links: Sequence[Link]) -> str:
    return pattern_for(path_and_query(link.url) for link in links)


def _prices(issue: Issue) -> Counter[str]:
    return Counter(price for page in issue.pages for price in prices_in(page))
