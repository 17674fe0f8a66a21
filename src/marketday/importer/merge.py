"""Merges imported files with the stored days: an upsert by market and day."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import ClassVar, NamedTuple

import polars as pl

from marketday.clean import Cleaned, Vocabulary, extra_cells
from marketday.clean.names import region_key
from marketday.clean.text import tidy
from marketday.errors import MarketdayError
from marketday.extract.grid import header_key
from marketday.extract.layout import Column
from marketday.fx.rates import Rate
from marketday.ingest.cpi_pages import cpi_entries
from marketday.ingest.page_cache import PageCache
from marketday.ingest.pages import ParsedPage, Slice, clean_slices, true_runs
from marketday.ingest.stage_rates import rate_entries
from marketday.messages import RecordRef
from marketday.option_names import option
from marketday.prove import Proven, RowSpan
from marketday.store import digest

_MAX_NAMED = 5

_Lines = dict[tuple[object, ...], tuple[int, str]]
"""For each market day, the number of its rows and their text."""


class MarketDay(NamedTuple):
    day: date
    market: str
    region: str


class _Match(NamedTuple):
    """Market days of a new file, and the known ones that they are the same as."""

    new: Sequence[MarketDay]
    known: Sequence[MarketDay]


@dataclass(eq=False)
class ImportedFile:
    name: str
    page: ParsedPage
    source: str
    vocabulary: Vocabulary
    ref: RecordRef | None = None
    _lines: dict[frozenset[str], _Lines] = field(default_factory=dict)

    key_field: ClassVar[str] = "market"
    """Several files can supply one day, if they differ in this field."""

    @cached_property
    def market_days(self) -> list[MarketDay]:
        """The day, market and region of each row."""
        fields, days = self.page.cells.fields, self.page.days
        names = (fields.get(name) or [""] * len(days) for name in (self.key_field, "region"))
        rows = [*zip(days, *names, strict=True)]
        keys = {row: MarketDay(row[0], tidy(row[1]), tidy(row[2])) for row in set(rows)}
        return [keys[row] for row in rows]

    @cached_property
    def cleaned(self) -> Cleaned:
        return clean_slices(
            [Slice("", self.page, 0, len(self.page.days))], self.source, self.vocabulary
        )

    @cached_property
    def contents(self) -> _Lines:
        return _lines_by_market_day(self.cleaned.rows)

    def quotes(self, *without: str) -> _Lines:
        """Like `contents`, but without `extra` and these columns."""
        if (names := frozenset({"extra", *without})) not in self._lines:
            self._lines[names] = _lines_by_market_day(self.cleaned.rows, names)
        return self._lines[names]

    @cached_property
    def extras(self) -> dict[MarketDay, set[str]]:
        found = defaultdict(set)
        for key, text in zip(
            self.market_days, self.page.cells.fields.get("extra", ()), strict=False
        ):
            found[key].add(text)
        return found

    def kept_in_extra(self, key: MarketDay, column: Column | None) -> set[str]:
        """What a market day has in `extra` for a column that another layout reads."""
        headers = set(map(header_key, column.header if column else ()))
        cells = (pair for text in self.extras[key] for pair in extra_cells(text).items())
        return {tidy(text) for header, text in cells if header_key(header) in headers}

    @cached_property
    def sizes(self) -> Counter[MarketDay]:
        return Counter(self.market_days)

    @cached_property
    def products(self) -> dict[MarketDay, set[tuple[str, ...]]]:
        """The name and the spec of each product, as the file writes them."""
        fields, found = self.page.cells.fields, defaultdict(set)
        names = (fields.get(name) or [""] * len(self.page.days) for name in ("product", "spec"))
        for key, product in zip(self.market_days, zip(*names, strict=True), strict=True):
            found[key].add(product)
        return found

    def has_only_rejected(self, key: MarketDay) -> bool:
        if key in self.contents:
            return False
        runs = true_runs(own == key for own in self.market_days)
        slices = [Slice("", self.page, start, stop) for start, stop in runs]
        return clean_slices(slices, self.source, self.vocabulary).rows.is_empty()

    def conflict_advice(self) -> str:
        return (
            f"If it is a later issue or a correction, give {option('replace', True)}: the last "
            "file that has a market's day then supplies all its rows, so list files oldest first. "
            f"If these are other prices, give another {option('market')} or {option('source')}."
        )

    def equals(self, other: "ImportedFile", key: MarketDay) -> bool:
        is_same_size = self.sizes[key] == other.sizes[key]
        return is_same_size and self.contents.get(key) == other.contents.get(key)

    def agrees_with(self, other: "ImportedFile", key: MarketDay) -> bool:
        """Whether they differ at most in `extra`, such as in a column of changes."""
        is_same_size = self.sizes[key] == other.sizes[key]
        return is_same_size and self.quotes().get(key) == other.quotes().get(key)


class RatesFile(ImportedFile):
    """Files of rates share a day by currency."""

    key_field = "product"

    def has_only_rejected(self, key: MarketDay) -> bool:
        return key not in self.contents

    @cached_property
    def contents(self) -> _Lines:
        found = zip(
            self.market_days,
            rate_entries(Slice("", self.page, 0, len(self.page.days))),
            strict=True,
        )
        return {key: (1, str(entry)) for key, (_, entry) in found if isinstance(entry, Rate)}

    def quotes(self, *without: str) -> _Lines:
        return self.contents


class CpiFile(RatesFile):
    """Like rates, files of a price index share a month by currency."""

    key_field = "currency"

    @cached_property
    def contents(self) -> _Lines:
        entries = cpi_entries(Slice("", self.page, 0, len(self.page.days)))
        return {MarketDay(month, code, ""): (1, str(value)) for month, code, value in entries}

    def conflict_advice(self) -> str:
        return (
            f"If it is a revision, give {option('replace', True)}. If it is another index, or has "
            f"another base, give another {option('source')}."
        )


FILE_CLASSES = {"prices": ImportedFile, "rates": RatesFile, "cpi": CpiFile}


@dataclass
class ImportMerge:
    cache: PageCache
    file_of: Callable[[str, ParsedPage], ImportedFile]
    aliases: Mapping[str, str]
    notes: list[str] = field(default_factory=list)
    _suppliers: dict[MarketDay, ImportedFile] = field(default_factory=dict)
    _stored: dict[str, ImportedFile] = field(default_factory=dict)
    _given: dict[MarketDay, ImportedFile] = field(default_factory=dict)

    def add_stored(self, proven: Proven) -> None:
        for record, start, stop in proven.spans:
            if record.id not in self._stored:
                page = self.cache.get(record)
                self._stored[record.id] = self.file_of("the store", page)
                self._stored[record.id].ref = record
            file = self._stored[record.id]
            keys = (key for key in file.market_days[start:stop] if key.day in proven.days)
            self._suppliers |= dict.fromkeys(keys, file)

    def add(self, file: ImportedFile, replace: bool, *, takes_over: bool = False) -> None:
        """Raises MarketdayError if the file changes a known market day, unless `replace`.

        With `takes_over`, the file also supplies the market days that it only repeats.
        """
        matches = [*self._matches(file)]
        changed = [match for match in matches if match.known and not self._equals(file, match)]
        conflicts, placed, repeats = list[_Match](), list[_Match](), list[_Match]()
        for match in changed:
            gains_region = not match.known[0].region and all(key.region for key in match.new)
            agreeing = placed if gains_region else repeats
            (agreeing if self._agrees(file, match) else conflicts).append(match)
        for match in conflicts:
            self._check_same_market(file, match)
            self._check_not_complementary(file, match)
        if conflicts and not replace:
            raise self._conflict_error(file, conflicts)
        self._note_replacements(file, conflicts)
        added = [match.new[0] for match in matches if not match.known]
        self._note_twins(file, added)
        self._note_aliases(file, added)
        if placed:
            self.notes.append(
                f"{file.name} repeats the prices {_describe(placed)}, and gives those rows the "
                "region that they lacked."
            )
        if repeats and not replace:
            self.notes.append(
                f"{file.name} repeats the prices {_describe(repeats)}. Only other columns differ, "
                "so the rows that came first are kept."
            )
        supplied = [*(changed if replace else placed), *(m for m in matches if not m.known)]
        for match in matches if takes_over else supplied:
            for key in match.known:
                del self._suppliers[key]
            self._suppliers |= dict.fromkeys(match.new, file)
        for key in (key for match in matches for key in match.known):
            self._given.pop(key, None)
        self._given |= dict.fromkeys(file.sizes, file)
        if replace:
            self._remove_rejected(file)

    def _remove_rejected(self, file: ImportedFile) -> None:
        """A row with an unreadable date is stored under a nearby day, unlike its correction."""
        days, markets = {key.day for key in file.sizes}, {key.market for key in file.sizes}
        stale = [
            key
            for key, other in self._suppliers.items()
            if key.day in days and key.market in markets and key not in self._given
            if other.has_only_rejected(key)
        ]
        for key in stale:
            del self._suppliers[key]
        if stale:
            where = _describe([_Match([key], []) for key in stale])
            self.notes.append(f"{file.name} lacks the rejected rows {where}, so they are removed.")

    def _matches(self, file: ImportedFile) -> Iterator[_Match]:
        """Rows with no region are matched by the market's name alone."""
        known, market = _by_name(self._suppliers), file.page.layout.columns.get("market")
        # An earlier import may have kept the column that now names the markets only in `extra`.
        unnamed = {
            key.day
            for key, other in self._suppliers.items()
            if not key.market and not key.region and other.kept_in_extra(key, market)
        }
        groups: dict[tuple[date, str], list[MarketDay]] = defaultdict(list)
        for (day, name), keys in _by_name(file.sizes).items():
            groups[day, "" if day in unnamed and (day, name) not in known else name] += keys
        for (day, name), new in groups.items():
            old = known.get((day, name), [])
            if any(key.market != name for key in new) or _covers(old, new) or _covers(new, old):
                yield _Match(new, old)
            else:
                by_region = {region_key(key.region): [key] for key in old if key not in new}
                for key in new:
                    same = [key] if key in old else by_region.pop(region_key(key.region), [])
                    yield _Match([key], same)

    def _equals(self, file: ImportedFile, match: _Match) -> bool:
        key = match.new[0]
        return match.new == match.known and file.equals(self._suppliers[key], key)

    def _agrees(self, file: ImportedFile, match: _Match) -> bool:
        """Whether both have the same quotes, apart from `extra` and the names of the place."""
        others = [(key, self._suppliers[key]) for key in match.known]
        if match.new == match.known:
            return file.agrees_with(others[0][1], match.new[0])
        # A heading that one layout reads as the region is a category or a spec in another.
        groups = {k.table.groups for f in (file, others[0][1]) for k in f.page.layout.kinds}
        without = ["market", "region", "category", *["spec"] * ({"region", "spec"} <= groups)]

        def lines(parts: Iterable[tuple[MarketDay, ImportedFile]]) -> list[str]:
            found = (part.quotes(*without).get(key) for key, part in parts)
            return sorted(line for _, text in filter(None, found) for line in text.split("\n"))

        return lines((key, file) for key in match.new) == lines(others)

    def _check_same_market(self, file: ImportedFile, match: _Match) -> None:
        """A correction must not remove the prices of another market that has the same name."""
        if match.new == match.known:
            return
        key, given = match.known[0], {region_key(key.region) for key in match.new}
        other, place = self._suppliers[key], _describe_key(key._replace(region=""))
        if "" in given and len(match.known) > 1:
            regions = " and ".join(key.region for key in match.known)
            raise MarketdayError(
                f"{file.name} gives no region {place}, but {other.name} has a market of that name "
                f"in {regions}. Nothing was imported. Give {option('columns', {'region': '…'})}, "
                "or a layout with region under [values]."
            )
        column = file.page.layout.columns.get("region")
        lost = {
            name
            for name in other.kept_in_extra(key, column)
            if region_key(name) not in {"", *given}
        }
        if lost and "" not in given and not key.region:
            raise MarketdayError(
                f"{file.name} cannot be merged with {other.name} {place}: the rows there have no "
                f"region, but their column {column} says {min(lost)}. Nothing was imported. "
                "First import the file of those rows again, which gives them their region."
            )

    def _check_not_complementary(self, file: ImportedFile, match: _Match) -> None:
        """Two files of one command with different products are not versions of each other."""
        other = self._given.get(key := match.known[0])
        if other and _products(file, match.new).isdisjoint(other.products[key]):
            raise MarketdayError(
                f"{file.name} differs from {other.name} {_describe([match])}: they have no "
                "product in common. Nothing was imported, because a market's day is stored "
                f"from one file. Import one of them with another {option('market')} or "
                f"{option('source')}, or join them into one file."
            )

    def _conflict_error(self, file: ImportedFile, conflicts: Sequence[_Match]) -> MarketdayError:
        new, known = conflicts[0]
        size = sum(file.sizes[key] for key in new)
        before = sum(self._suppliers[key].sizes[key] for key in known)
        sizes = f" It has {size:,} rows for that day, not {before:,}." * (size != before)
        return MarketdayError(
            f"{file.name} differs from {self._suppliers[known[0]].name} {_describe(conflicts)}."
            f"{sizes} Nothing was imported. " + file.conflict_advice()
        )

    def _note_replacements(self, file: ImportedFile, conflicts: Sequence[_Match]) -> None:
        """Say when a file of the same command is overwritten, and when products are removed."""
        replaced = defaultdict(list)
        for match in conflicts:
            key = match.known[0]
            replaced[self._given.get(key, self._suppliers[key])].append(match)
        for other, matches in replaced.items():
            gone = (_products(other, known) - _products(file, new) for new, known in matches)
            removed = {product[0] for products in gone for product in products}
            note = f"{file.name} replaces the rows of {other.name} {_describe(matches)}."
            if removed:
                names = ", ".join(sorted(removed)[:_MAX_NAMED])
                rest = f" and {len(removed) - _MAX_NAMED:,} more" * (len(removed) > _MAX_NAMED)
                self.notes.append(f"{note} These products are removed: {names}{rest}.")
            elif matches[0].known[0] in self._given:
                self.notes.append(note)

    def _note_twins(self, file: ImportedFile, added: Sequence[MarketDay]) -> None:
        """The same prices in another region may mean that one region is spelled in two ways."""
        known = _by_name(self._suppliers)
        pairs = (_Match([key], [old]) for key in added for old in known.get(key[:2], ()))
        if twins := [match for match in pairs if self._agrees(file, match)]:
            self.notes.append(
                f"{file.name} has the same prices {_describe(twins)} as the market of that name "
                f"in {twins[0].known[0].region or 'no region'}. Both are stored, as two markets."
            )

    def _note_aliases(self, file: ImportedFile, added: Sequence[MarketDay]) -> None:
        """Aliases may join two halls of one market, so a file replaces only its own name."""

        def place(key: MarketDay) -> tuple[date, str]:
            return key.day, self.aliases.get(key.market, key.market)

        known = defaultdict(list)
        for key in self._suppliers if self.aliases else ():
            known[place(key)].append(key)
        shared = [
            _Match([key], [old])
            for key in added
            for old in known.get(place(key), ())
            if old.market != key.market and file.products[key] & self._suppliers[old].products[old]
        ]
        if shared:
            name = shared[0].known[0].market
            self.notes.append(
                f"{file.name} has products {_describe(shared)} that are also stored for {name}, "
                "which is another name of that market. Both are kept, and analyses average them. "
                f"To correct the rows of {name}, use that name in the file."
            )

    def suppliers(self) -> dict[ImportedFile, set[MarketDay]]:
        found = defaultdict(set)
        for key, file in self._suppliers.items():
            found[file].add(key)
        return found

    def proven(self, at: datetime) -> Proven:
        """All rows of every day that the files touch. Every supplier must be archived first."""
        rows: Counter[date] = Counter()
        spans = []
        for file, keys in self.suppliers().items():
            assert file.ref
            self.cache.put(file.ref, file.page)
            spans += [
                RowSpan(file.ref, *run)
                for run in true_runs(key in keys for key in file.market_days)
            ]
            for key in keys:
                rows[key.day] += file.sizes[key]
        return Proven(dict(rows), spans, "exhausted", at, final=True)

    def count(self, excluding: Container[date]) -> tuple[int, int]:
        """The rows, and the rejected rows, of the market days that the files gave."""
        given = [(key, file) for key, file in self._given.items() if key.day not in excluding]
        rows = sum(file.contents.get(key, (0, ""))[0] for key, file in given)
        return rows, sum(file.sizes[key] for key, file in given) - rows


def _lines_by_market_day(rows: pl.DataFrame, without: Iterable[str] = ()) -> _Lines:
    keys = pl.col("market", "region").fill_null("").name.suffix("_key")
    rows = rows.with_columns(keys, *(pl.lit(None, pl.String).alias(name) for name in without))
    return digest.lines_by(rows, "date", "market_key", "region_key")


def _by_name(keys: Iterable[MarketDay]) -> dict[tuple[date, str], list[MarketDay]]:
    """In order, so that a market day with no region is the first of its name."""
    found = defaultdict(list)
    for key in sorted(keys):
        found[key.day, key.market].append(key)
    return found


def _covers(some: Sequence[MarketDay], others: Sequence[MarketDay]) -> bool:
    """Whether `some` has rows with no region that may be those of `others`, which all have one."""
    if not some or not others or some[0].region or not others[0].region:
        return False
    return len(some) == 1 or (len(some) == 2 and some[1] in others)


def _products(file: ImportedFile, keys: Iterable[MarketDay]) -> set[tuple[str, ...]]:
    return {product for key in keys for product in file.products[key]}


def _describe(matches: Sequence[_Match]) -> str:
    """The first of these market days, and the number of the others."""
    first, *others = (key for match in matches for key in match.new)
    return _describe_key(first) + f", and on {len(others):,} more market days" * bool(others)


def _describe_key(key: MarketDay) -> str:
    place = " in ".join(dict.fromkeys(filter(None, (key.market, key.region))))
    return f"on {key.day}{f' for {place}' if place else ''}"
