"""Finds the unit and the currency of the prices."""

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import compress
from operator import not_
from urllib.parse import urlsplit

from marketday.clean import currency_of, is_scaled
from marketday.clean.units import is_package
from marketday.extract.column_paths import take_unit
from marketday.extract.headings import is_per_unit, note_mark, note_units, split_unit
from marketday.extract.patterns import captured
from marketday.infer_layout import header_words, picks
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import column_option
from marketday.infer_layout.titles import meanings_in
from marketday.infer_layout.yuan import is_in_yuan
from marketday.option_names import option

_MAX_NAMES = 5_000
_BRACKETED = r"[(（\[]\s*([^()（）\[\]]+?)\s*[)）\]]"


def find_unit(draft: LayoutDraft) -> None:
    given = draft.hints.unit
    column = draft.used.get("unit")
    is_empty = column and column.sample and not column.filled and "unit" not in draft.hints.columns
    if is_empty and any("package" in other.meanings for other in draft.unused):
        del draft.columns["unit"], draft.used["unit"]
    stated = [found for c in draft.profile.prices for found in _units_in_header(draft, c.header)]
    if across := draft.profile.across:  # other words in its headers are names
        stated = [header.unit for header in across.prices if header.unit]
        if stated and (len(set(stated)) > 1 or len(stated) < len(across.prices)):
            _default_unit(draft)
            return
    if stated and column and draft.has("unit") and "unit" not in draft.hints.columns:
        _resolve_unit_conflict(draft, column, stated[0])
    if stated and not draft.has("unit"):
        draft.set_value("unit", stated[0], stated[0], "the price's header")
        if given and draft.vocabulary.kilograms(given, None) != draft.vocabulary.kilograms(
            stated[0], None
        ):
            draft.warnings.append(f'The header says "{stated[0]}", so {option("unit")} is ignored.')
    elif given:
        draft.values["unit"] = given
    elif draft.has("unit") or any("/" in t for c in draft.profile.prices for t in c.filled):
        return
    elif not _from_context(draft):
        packages = [c for c in draft.unused if "package" in c.meanings and c.is_text]
        packages = [column for column in packages if "code" not in column.meanings]
        if packages and draft.may_assign("unit"):
            draft.assign("unit", packages[0])
            draft.warnings.append(
                f"Prices are assumed to be per {packages[0]}. If not, give {option('unit')}."
            )
    if draft.may_assign("unit"):
        _from_product_names(draft)
    if not (
        draft.has("unit")
        or "unit" in draft.values
        or draft.table.keys() & {"heading_units", "name_units"}
    ):
        draft.warnings.append(
            f"No unit was found, so there is no price per kg. Give {option('unit')}."
        )


def find_note_units(draft: LayoutDraft) -> None:
    across, column = draft.profile.across, draft.used.get("product")
    names = [*draft.profile.cells(column)[:_MAX_NAMES]] if column else []
    names += (h.column.header for h in across.prices) if across and not column else ()
    if (marks := set(map(note_mark, names)) - {""}) and not draft.format.has_keys:
        units = ChainMap(*reversed([*map(note_units, draft.document.text_parts())]))
        if used := marks & units.keys():
            draft.table["note_units"] = True
            sentence = "A footnote gives the unit of the products with its mark"
            draft.explain("table.note_units", sentence, units[min(used)])


def _default_unit(draft: LayoutDraft) -> None:
    """For the columns of a cross-tabulation that state none."""
    if draft.hints.unit:
        draft.values["unit"] = draft.hints.unit
    else:
        _from_context(draft)


def find_currency(draft: LayoutDraft) -> None:
    given, profile = draft.hints.currency, draft.profile
    headers = [column.header for column in profile.prices]
    codes = set(map(currency_of, headers)) - {None}
    stated = next(filter(None, map(currency_of, headers)), None)
    if profile.across and len(codes) > 1:
        draft.across["currencies"] = True
        return
    if profile.across and len(headers) > 2 and sum(bool(currency_of(h)) for h in headers) == 1:
        stated = None  # one market's name only looks like a code
    cells = [t for c in (*profile.prices, draft.used.get("unit")) if c for t in c.filled[:20]]
    if stated and not draft.has("currency"):
        draft.set_value("currency", stated, stated, "the price's header")
        if given and given.upper() != stated:
            draft.warnings.append(f"The header says {stated}, so {option('currency')} is ignored.")
    elif given:
        draft.values["currency"] = given.upper()
    elif not draft.has("currency") and not any(map(currency_of, cells)):
        texts = (snippet.text for snippet in draft.own_snippets)
        near = [text for text in texts if header_words.meanings(text) & {"price", "unit"}]
        domain = (urlsplit(draft.document.response.url).hostname or "").rpartition(".")[2]
        local = header_words.PHRASES["domains"].get(domain)
        near += [column.header for column in profile.columns[:2] if "(" in column.header]
        others = {column.header for column in draft.unused if column.is_price}
        near = [t for t in near if t not in others and not header_words.has("exchange_rate", t)]
        if len(codes := set(map(currency_of, near)) - {None}) == 1:
            draft.set_value("currency", code := str(codes.pop()), code, "a heading")
        elif only := _only_currency(draft):
            draft.set_value("currency", only, only, "the table before")
        elif local and re.search(local["sign"], " ".join((*headers, *cells, *near))):
            draft.set_value("currency", local["currency"], local["currency"], "the site's country")
        elif draft.document.is_file and is_in_yuan(draft, [*headers, *cells, *near]):
            draft.set_value("currency", "CNY", "CNY", "元 in a file of mainland China")
            draft.warnings.append(yuan_warning())
        else:
            draft.warnings.append(no_currency_warning())


def no_currency_warning() -> str:
    return f"No currency was found. Give {option('currency')}."


def yuan_warning() -> str:
    return (
        "元 is read as CNY, because the file seems to be from mainland China. "
        f"If it is not, give {option('currency')}."
    )


def _only_currency(draft: LayoutDraft) -> str | None:
    """That of the first table, if the document's texts name no other."""
    first = draft.earlier.samples.get("currency") if draft.earlier else None
    is_only = first and all(currency_of(s.text) in (first, None) for s in draft.snippets)
    return first if is_only else None


def _resolve_unit_conflict(draft: LayoutDraft, column: ColumnProfile, stated: str) -> None:
    """Next to "Price per kg", a unit such as "10 kg box" only describes the package."""
    kilograms = partial(draft.vocabulary.kilograms, currency=None)
    if not kilograms(stated) or column.share(lambda t: kilograms(t) != kilograms(stated)) <= 0.5:
        return
    choice = f"To use the column, give {column_option('unit', column.as_argument)}"
    if column.share(is_package) > 0.5:
        del draft.columns["unit"], draft.used["unit"]
    else:
        choice = f"To use the header, give {column_option('unit', '')}"
    draft.warnings.append(f'The header says "{stated}", but {column} does not. {choice}')


def _units_in_header(draft: LayoutDraft, header: str) -> Iterator[str]:
    if is_scaled(unit := take_unit(header)[1]):
        yield unit
    spaced = header.replace("_x0020_", " ").replace("_", " ")
    shapes = (
        _BRACKETED,
        *header_words.PHRASES["units"],
        r"(?:/|\b[Pp]er )\s*(\d*\s?\w+)",
        r" (\S+)$",
    )
    found = (captured(match) for shape in shapes for match in re.finditer(shape, spaced))
    yield from filter(draft.vocabulary.is_unit, found)
    yield from filter(None, [unit])


def _from_context(draft: LayoutDraft) -> bool:
    others = {c.header for c in draft.profile.columns if c.meanings & {"volume", "change"}}
    if any("package" in column.meanings for column in draft.unused):
        # "Price per kg" does not apply to the package price next to it.
        others |= {column.header for column in draft.unused if column.is_price}
    for snippet in (s for s in draft.own_snippets if s.text not in others):
        labelled = [rf"^({re.escape(snippet.text)})$"] * (
            header_words.meanings(snippet.label) == {"unit"}
        )
        stated = take_unit(snippet.text)[1]
        if "/" not in stated and not meanings_in(snippet.text) & {"price", "unit"}:
            stated = ""
        shapes = (*header_words.PHRASES["units"], *labelled)
        found = [(shape, captured(re.search(shape, snippet.text))) for shape in shapes]
        found = [(shape, text) for shape, text in found if draft.vocabulary.is_unit(text)]
        if stated and not any(len(text) >= len(stated) for _, text in found):
            found.insert(0, (_BRACKETED, stated))
        for shape, text in found[:1]:
            pick = picks.in_title(draft, snippet, "unit", text) or (
                picks.by_neighbours(draft, snippet, text)
                if shape in labelled
                else picks.by_pattern(draft, snippet, shape, text)
            )
            draft.set_value("unit", pick or text, text, snippet.where)
            if header_words.has("exception", snippet.text):
                draft.warnings.append(f'The exceptions in "{snippet.text}" are not applied.')
            return True
    return False


def _from_product_names(draft: LayoutDraft) -> None:
    """A unit in a name, as in "Pineapple (each)", overrides the unit of the list."""
    if not (column := draft.used.get("product")):
        return
    units = {name: split_unit(name)[1] for name in set(draft.profile.cells(column)[:_MAX_NAMES])}
    # "(5 kg)" or "(box)" may only be the package, with the price still per kg.
    per = {unit for unit in units.values() if is_per_unit(unit)}
    default = draft.samples.get("unit") or draft.hints.unit or ""
    is_usual = column.share(units.get) > (0 if "heading_units" in draft.table else 0.5)
    packages = {name for name, unit in units.items() if unit and unit not in per}
    if not draft.vocabulary.kilograms(default, None):
        is_per_package = is_usual
    elif not (is_per_package := _cost_far_more(draft, column, packages)) and packages:
        draft.warnings.append(
            f'The price of "{min(packages)}" is read as "{default}". If it is for the whole '
            'package, save the layout and set name_units = "all".'
        )
    if is_per_package:
        draft.table["name_units"] = "all"
    elif per:
        draft.table["name_units"] = "per"
    else:
        return
    example = min(per or filter(None, units.values()))
    draft.explain("table.name_units", "A unit at the end of a name applies to its row", example)


def _cost_far_more(draft: LayoutDraft, column: ColumnProfile, names: set[str]) -> bool:
    """Whether the prices of these products have more digits than those of the others."""
    price = max(draft.profile.prices, key=lambda price: len(price.filled))
    is_named = [name in names for name in draft.profile.cells(column)]
    texts = draft.profile.cells(price)
    named, others = (
        replace(price, sample=[*compress(texts, chosen)])
        for chosen in (is_named, map(not_, is_named))
    )
    return bool(names and others.filled) and named.size >= others.size + 1
