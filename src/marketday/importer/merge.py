"""Merges files: those of one command are joined, and then upserted by market and day."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from marketday.clean.names import region_key
from marketday.errors import MarketdayError
from marketday.importer.history import Entry
from marketday.importer.imported_file import ImportedFile, MarketDay
from marketday.localized import name_list
from marketday.option_names import option

_MAX_NAMED = 5
_REPEATS = ". Only other columns differ, so the rows that came first are kept."

Suppliers = dict[MarketDay, tuple[ImportedFile, ...]]
"""The files of each market day. A row that several have is taken from the first."""


class Given(NamedTuple):
    """A file of a command, and those of its market days that count."""

    file: ImportedFile
    keys: Collection[MarketDay]
    entry: Entry


class Match(NamedTuple):
    """New market days, and the known ones that they are the same as."""

    new: Suppliers
    known: Suppliers

    @property
    def is_exact(self) -> bool:
        return self.new.keys() == self.known.keys()


@dataclass
class ImportMerge:
    aliases: Mapping[str, str] = field(default_factory=dict)
    suppliers: Suppliers = field(default_factory=dict)
    is_replay: bool = False
    """A replay refuses nothing: where files disagree, the later one is used."""
    notes: list[str] = field(default_factory=list)
    overruled: list[Match] = field(default_factory=list)
    """The conflicts of a replay that no user has decided."""

    def add(self, command: Sequence[Given], replace: bool) -> Suppliers:
        """Return the command's own rows. Without `replace`, a conflict raises MarketdayError."""
        entries = {given.file: given.entry for given in command}
        joined = ImportMerge(self.aliases, {}, self.is_replay, self.notes, self.overruled)
        for file, keys, _ in command:
            joined._upsert(dict.fromkeys(keys, (file,)), entries, replace, joins=True)
        for _, keys, entry in command:
            for key in self.suppliers.keys() & keys if entry.replaces else ():
                files = self.suppliers.pop(key)
                if kept := tuple(f for f in files if not f.ref or f.ref.id not in entry.replaces):
                    self.suppliers[key] = kept
        self._upsert(joined.suppliers, entries, replace, joins=False)
        if replace:
            self._remove_rejected(joined.suppliers)
        return joined.suppliers

    def overwrite(self, new: Suppliers) -> None:
        for match in find_matches(new, self.suppliers):
            self._put(match, match.new)

    def fill(self, new: Suppliers) -> None:
        """Add only the market days that have no rows."""
        for match in find_matches(new, self.suppliers):
            self.suppliers |= {} if match.known else match.new

    def _upsert(
        self, new: Suppliers, entries: Mapping[ImportedFile, Entry], replace: bool, joins: bool
    ) -> None:
        """Everything is checked before anything changes."""
        added: Suppliers = {}
        changes: list[tuple[Match, Suppliers]] = []
        conflicts: list[Match] = []
        notes = defaultdict[str, list[Match]](list)
        for match in find_matches(new, self.suppliers):
            if not match.known:
                added |= match.new
                continue
            own = [entries[file] for file in _files(match.new)]
            is_first = replace or any(entry.takes_over for entry in own)
            may_join = joins or self._may_join(match, entries, replace)
            if gained := _gain(match, own):
                notes[f", and gives those rows the {gained} that they lacked."].append(match)
                changes.append((match, match.new))
                continue
            if agrees := _agrees(match):
                if not replace and (not match.is_exact or _differs_in_extra(match)):
                    notes[_REPEATS].append(match)
                if not match.is_exact and not is_first:
                    continue
            if not may_join and (replace or not agrees):
                losers = match.known
            else:
                losers = {} if agrees and match.is_exact else _contradicted(match)
            if losers and not agrees:
                conflicts.append(Match(match.new, losers))
            changes.append((match, _joined(match, losers, is_first)))
        if self.is_replay:
            self.overruled += () if replace else conflicts
        else:
            self._check(conflicts, replace)
            self._note_replacements(conflicts, entries)
            self._note_twins(added)
            self._note_aliases(added)
            self.notes += (
                f"{_name(found[0].new)} repeats the prices {describe(found)}{text}"
                for text, found in notes.items()
            )
        for match, result in changes:
            self._put(match, result)
        self.suppliers |= added

    def _may_join(self, match: Match, entries: Mapping[ImportedFile, Entry], replace: bool) -> bool:
        """A file that is only imported again, or corrected, leaves other files' products."""
        known = _files(match.known)
        is_back = (file in known or entries[file].is_correction for file in _files(match.new))
        return all(is_back) if replace else self.is_replay or any(is_back)

    def _put(self, match: Match, result: Suppliers) -> None:
        for key in match.known:
            del self.suppliers[key]
        self.suppliers |= result

    def _remove_rejected(self, given: Suppliers) -> None:
        """A row with an unreadable date is stored under a nearby day, unlike its correction."""
        others = self.suppliers.keys() - given.keys()
        for file in _files(given):
            stale = {
                key: files
                for key in sorted(k for k in others if k.day in file.days)
                if key.market in file.markets and (files := self.suppliers.get(key))
                if all(other.is_rejected(key) for other in files)
            }
            if stale:
                self._put(match := Match(stale, stale), {})
                self.notes.append(
                    f"{file.name} lacks the rejected rows {describe([match])}, so they are removed."
                )

    def _check(self, conflicts: Sequence[Match], replace: bool) -> None:
        for match in conflicts:
            _check_same_market(match)
        if conflicts and not replace:
            new, known = conflicts[0]
            size, before = _quotes(new).total(), _quotes(known).total()
            sizes = f" It has {size:,} rows for that day, not {before:,}." * (size != before)
            products = sorted(_disputed(new, known))
            prices = f' They disagree on "{products[0][0]}".' if products and products[0] else ""
            raise MarketdayError(
                f"{describe_conflict(conflicts)}.{prices}{sizes} Nothing was imported. "
                + _files(new)[0].conflict_advice()
            )

    def _note_replacements(self, conflicts: Sequence[Match], given: Container[object]) -> None:
        by_files = defaultdict(list)
        for match in conflicts:
            by_files[_name(match.new), _name(match.known)].append(match)
        notes, others = [], list[Match]()
        for (new, known), matches in by_files.items():
            gone = (_product_names(match.known) - _product_names(match.new) for match in matches)
            note = f"{new} replaces the rows of {known} {describe(matches)}."
            if removed := sorted(set[str]().union(*gone)):
                names = name_list(removed, _MAX_NAMED)
                notes.append(f"{note} These products are removed: {names}.")
            elif len(by_files) <= _MAX_NAMED or _files(matches[0].known)[0] in given:
                notes.append(note)
            else:
                others += matches
        self.notes += notes + ([f"Stored rows are replaced {describe(others)}."] if others else [])

    def _note_twins(self, added: Suppliers) -> None:
        """The same prices in another region may mean that one region is spelled in two ways."""
        known = _by_name(self.suppliers)
        pairs = (
            Match({key: files}, {old: self.suppliers[old]})
            for key, files in added.items()
            for old in known.get(key[:2], ())
        )
        if twins := [match for match in pairs if _agrees(match)]:
            self.notes.append(
                f"{_name(twins[0].new)} has the same prices {describe(twins)} as the market of "
                f"that name in {min(twins[0].known).region or 'no region'}. Both are stored, as "
                "two markets."
            )

    def _note_aliases(self, added: Suppliers) -> None:
        """Aliases may join two halls of one market, so a file replaces only its own name."""

        def place(key: MarketDay) -> tuple[date, str]:
            return key.day, self.aliases.get(key.market, key.market)

        known = defaultdict(list)
        for key in self.suppliers if self.aliases else ():
            known[place(key)].append(key)
        pairs = (
            Match({key: files}, {old: self.suppliers[old]})
            for key, files in added.items()
            for old in known.get(place(key), ())
            if old.market != key.market
        )
        if shared := [m for m in pairs if _prices(m.new).keys() & _prices(m.known).keys()]:
            name = min(shared[0].known).market
            self.notes.append(
                f"{_name(shared[0].new)} has products {describe(shared)} that are also stored for "
                f"{name}, which is another name of that market. Both are kept, and analyses "
                f"average them. To correct the rows of {name}, use that name in the file."
            )


def find_matches(new: Suppliers, known: Suppliers) -> list[Match]:
    """Rows with no region are matched by the market's name alone."""
    by_name, groups = _by_name(known), defaultdict[tuple[date, str], list[MarketDay]](list)
    for (day, name), keys in _by_name(new).items():
        # An earlier import may have kept the column that now names the markets only in `extra`.
        unnamed, column = MarketDay(day, "", ""), new[keys[0]][0].page.layout.columns.get("market")
        was_unnamed = any(file.kept_in_extra(unnamed, column) for file in known.get(unnamed, ()))
        groups[day, "" if was_unnamed and (day, name) not in by_name else name] += keys
    pairs = []
    for (day, name), keys in groups.items():
        old = by_name.get((day, name), [])
        if any(key.market != name for key in keys) or _covers(old, keys) or _covers(keys, old):
            pairs.append((keys, old))
        else:
            by_region = {region_key(key.region): [key] for key in old if key not in keys}
            for key in keys:
                same = [key] if key in old else by_region.pop(region_key(key.region), [])
                pairs.append(([key], same))
    return [Match({k: new[k] for k in keys}, {k: known[k] for k in old}) for keys, old in pairs]


def chosen_rows(suppliers: Suppliers) -> Iterator[tuple[MarketDay, ImportedFile, Sequence[int]]]:
    """A row that several files have counts as often as the file that has it most often."""
    for key, (first, *others) in suppliers.items():
        yield key, first, first.rows[key]
        taken = _quotes({key: (first,)}) if others else Counter()
        for file in others:
            seen, rows = Counter[str](), []
            for row, quote in zip(file.rows[key], file.quotes(key), strict=True):
                seen[quote] += 1
                if seen[quote] > taken[quote]:
                    rows.append(row)
            taken |= seen
            yield key, file, rows


def describe(matches: Iterable[Match]) -> str:
    """The first of these market days, and the number of the others."""
    (first, files), *others = (item for match in matches for item in match.new.items())
    return describe_key(first) + f", and {files[0].more_parts.format(len(others))}" * bool(others)


def describe_key(key: MarketDay) -> str:
    place = " in ".join(dict.fromkeys(filter(None, (key.market, key.region))))
    return f"on {key.day}{f' for {place}' if place else ''}"


def describe_conflict(matches: Sequence[Match]) -> str:
    return f"{_name(matches[0].new)} differs from {_name(matches[0].known)} {describe(matches)}"


def _agrees(match: Match, *without: str) -> bool:
    """Whether both have the same quotes, apart from `extra` and the names of the place."""
    if not match.is_exact:
        # A heading that one layout reads as the region is a category or a spec in another.
        files = (*_files(match.new), *_files(match.known))
        groups = {kind.table.groups for file in files for kind in file.page.layout.kinds}
        without += ("market", "region", "category", *["spec"] * ({"region", "spec"} <= groups))
    return _quotes(match.new, without) == _quotes(match.known, without)


def _gain(match: Match, entries: Iterable[Entry]) -> str | None:
    """What the new rows have that the known ones lack, if they are otherwise the same."""
    is_guess = all(entry.guesses_currency for entry in entries)
    if is_guess and not any(file.has_currency for file in _files(match.known)):
        return "currency" if _agrees(match, "currency") else None
    has_region = not min(match.known).region and all(key.region for key in match.new)
    return "region" if has_region and _agrees(match) else None


def _differs_in_extra(match: Match) -> bool:
    new, known = (
        {text for key, files in side.items() for file in files for text in file.extras(key)}
        for side in match
    )
    return not new <= known


def _contradicted(match: Match) -> Suppliers:
    """The known files that cannot stay beside the new ones."""
    if not match.is_exact:  # rows are counted once only under one name of the place
        return match.known if _prices(match.new).keys() & _prices(match.known).keys() else {}
    ((key, files),) = match.known.items()
    others = (file for file in files if file not in match.new[key])
    losers = tuple(file for file in others if _disputed(match.new, {key: (file,)}))
    return {key: losers} if losers else {}


def _disputed(new: Suppliers, known: Suppliers) -> set[tuple[str, ...]]:
    """The products for which each side has a price that the other lacks."""
    ours, theirs = _prices(new), _prices(known)
    shared = ours.keys() & theirs.keys()
    return {name for name in shared if ours[name] - theirs[name] and theirs[name] - ours[name]}


def _joined(match: Match, losers: Suppliers, is_first: bool) -> Suppliers:
    result = {}
    for key in match.known | match.new:
        new = match.new.get(key, ())
        kept = [file for file in match.known.get(key, ()) if file not in losers.get(key, ())]
        if files := dict.fromkeys((*new, *kept) if is_first else (*kept, *new)):
            result[key] = tuple(files)
    return result


def _check_same_market(match: Match) -> None:
    """A correction must not remove the prices of another market that has the same name."""
    if match.is_exact:
        return
    key, given = min(match.known), {region_key(key.region) for key in match.new}
    file, other = _files(match.new)[0], match.known[key][0]
    place = describe_key(key._replace(region=""))
    if "" in given and len(match.known) > 1:
        regions = " and ".join(key.region for key in match.known)
        raise MarketdayError(
            f"{file.name} gives no region {place}, but {other.name} has a market of that name "
            f"in {regions}. Nothing was imported. Give {option('columns', {'region': '…'})}, "
            "or a layout with region under [values]."
        )
    column = file.page.layout.columns.get("region")
    lost = {
        name for name in other.kept_in_extra(key, column) if region_key(name) not in {"", *given}
    }
    if lost and "" not in given and not key.region:
        raise MarketdayError(
            f"{file.name} cannot be merged with {other.name} {place}: the rows there have no "
            f"region, but their column {column} says {min(lost)}. Nothing was imported. "
            "First import the file of those rows again, which gives them their region."
        )


def _quotes(suppliers: Suppliers, without: Collection[str] = ()) -> Counter[str]:
    total = Counter[str]()
    for key, files in suppliers.items():
        found = Counter[str]()
        for file in files:
            found |= Counter(file.quotes(key, without))
        total += found
    return total


def _prices(suppliers: Suppliers) -> dict[tuple[str, ...], set[str]]:
    """Each product's quotes."""
    found = defaultdict(set)
    for key, files in suppliers.items():
        for file in files:
            for product, quote in zip(file.products(key), file.quotes(key), strict=True):
                found[product].add(quote)
    return found


def _product_names(suppliers: Suppliers) -> set[str]:
    return {n for key, files in suppliers.items() for f in files for n in f.product_names(key)}


def _files(suppliers: Suppliers) -> list[ImportedFile]:
    return [*dict.fromkeys(file for files in suppliers.values() for file in files)]


def _name(suppliers: Suppliers) -> str:
    first, *others = _files(suppliers)
    return first.name + f" and {len(others):,} more" * bool(others)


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
