"""Finds the unit, the currency and the decimal mark of the prices."""

import re
from collections.abc import Iterator
from functools import partial
from urllib.parse import urlsplit

from marketday.clean import currency_of, decimal_marks
from marketday.clean.units import is_package
from marketday.errors import UsageError
from marketday.extract.grid import Numeral
from marketday.extract.patterns import captured
from marketday.infer_layout import context, header_words
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import column_option
from marketday.option_names import option

_BRACKETED = r"[(（\[]\s*([^()（）\[\]]+?)\s*[)）\]]"


def find_unit(draft: LayoutDraft) -> None:
    given = draft.hints.unit
    column = draft.used.get("unit")
    is_empty = column and column.sample and not column.filled and "unit" not in draft.hints.columns
    if is_empty and any("package" in other.meanings for other in draft.unused):
        del draft.columns["unit"], draft.used["unit"]
    stated = [found for c in draft.profile.prices for found in _units_in_header(draft, c.header)]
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
        if packages and draft.may_assign("unit"):
            draft.assign("unit", packages[0])
            draft.warnings.append(
                f"Prices are assumed to be per {packages[0]}. If not, give {option('unit')}."
            )
    if draft.may_assign("unit"):
        _from_product_names(draft)
    if not draft.has("unit") and "unit" not in draft.values:
        draft.warnings.append(
            f"No unit was found, so there is no price per kg. Give {option('unit')}."
        )


def find_currency(draft: LayoutDraft) -> None:
    given, profile = draft.hints.currency, draft.profile
    headers = [column.header for column in profile.prices]
    stated = next(filter(None, map(currency_of, headers)), None)
    cells = [t for c in (*profile.prices, draft.used.get("unit")) if c for t in c.filled[:20]]
    if stated and not draft.has("currency"):
        draft.set_value("currency", stated, stated, "the price's header")
        if given and given.upper() != stated:
            draft.warnings.append(f"The header says {stated}, so {option('currency')} is ignored.")
    elif given:
        draft.values["currency"] = given.upper()
    elif not draft.has("currency") and not any(map(currency_of, cells)):
        near = [s.text for s in draft.snippets if header_words.meanings(s.text) & {"price", "unit"}]
        domain = (urlsplit(draft.document.response.url).hostname or "").rpartition(".")[2]
        local = header_words.PHRASES["domains"].get(domain)
        if len(codes := set(map(currency_of, near)) - {None}) == 1:
            draft.set_value("currency", code := str(codes.pop()), code, "a heading")
        elif local and re.search(local["sign"], " ".join((*headers, *cells, *near))):
            draft.set_value("currency", local["currency"], local["currency"], "the site's country")
        else:
            draft.warnings.append(f"No currency was found. Give {option('currency')}.")


def find_decimal_mark(draft: LayoutDraft) -> None:
    profile = draft.profile
    cells = (text for column in profile.prices for text in profile.cells(column))
    texts = {text for text in cells if not isinstance(text, Numeral)}
    marks = [draft.hints.decimal] if draft.hints.decimal else decimal_marks(texts)
    if len(marks) > 1 and (volume := draft.used.get("volume")):
        marks = decimal_marks(texts | {t for t in volume.filled if not isinstance(t, Numeral)})
    if len(marks) > 1 and _currency_uses_decimal_point(draft, texts):
        marks = ["."]
        draft.notes.append("With this currency, a comma is read as a thousands separator.")
    if len(marks) > 1:
        example = min(texts, key=lambda text: (len(decimal_marks([text])) < 2, text))
        raise UsageError(
            f'The price "{example}" can be read in two ways. Choose the decimal mark: '
            f"{option('decimal', '.')} or {option('decimal', ',')}"
        )
    if marks == [","]:
        draft.table["decimal"] = ","
        draft.explain("table.decimal", "Numbers have a decimal comma")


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


def _currency_uses_decimal_point(draft: LayoutDraft, prices: set[str]) -> bool:
    """Whether the currency is never written with a decimal comma, so that 1,400 is 1400."""
    if any("." in re.sub(r"[^\W\d]\.", "", text) for text in prices):
        return False
    headers = (column.header for column in draft.profile.prices)
    return any(header_words.has("point_money", text) for text in (*headers, *prices))


def _units_in_header(draft: LayoutDraft, header: str) -> Iterator[str]:
    spaced = header.replace("_x0020_", " ").replace("_", " ")
    shapes = (
        _BRACKETED,
        *header_words.PHRASES["units"],
        r"(?:/|\b[Pp]er )\s*(\d*\s?\w+)",
        r" (\S+)$",
    )
    found = (captured(match) for shape in shapes for match in re.finditer(shape, spaced))
    return filter(draft.vocabulary.is_unit, found)


def _from_context(draft: LayoutDraft) -> bool:
    others = {c.header for c in draft.profile.columns if c.meanings & {"volume", "change"}}
    if any("package" in column.meanings for column in draft.unused):
        # "Price per kg" does not apply to the package price next to it.
        others |= {column.header for column in draft.unused if column.is_price}
    for snippet in (s for s in draft.snippets if s.text not in others):
        labelled = [rf"^({re.escape(snippet.text)})$"] * (
            header_words.meanings(snippet.label) == {"unit"}
        )
        for shape in (*header_words.PHRASES["units"], *labelled):
            text = captured(re.search(shape, snippet.text))
            if not draft.vocabulary.is_unit(text):
                continue
            document = draft.document
            pick = (
                context.pick_by_neighbours(document, snippet, text)
                if shape in labelled
                else context.pick_by_pattern(document, snippet, shape, text)
            )
            draft.set_value("unit", pick or text, text, snippet.where)
            return True
    return False


def _from_product_names(draft: LayoutDraft) -> None:
    """A unit in a name, as in "Pineapple (each)", overrides the unit of the list."""
    if not (column := draft.used.get("product")):
        return
    bracketed = {
        a for name in set(draft.profile.cells(column)) for a in re.findall(_BRACKETED, name)
    }
    # "(5 kg)" or "(box)" may only be the package, with the price still per kg.
    per = [a for a in bracketed if re.match(r"(?i)(?:per|l[ae]s?|por|每|元/)\b|[每元]|each", a)]
    has_default = "unit" in draft.values
    units = sorted(filter(draft.vocabulary.is_unit, per if has_default else bracketed))
    if units and (per or (len(units) and column.share(lambda n: any(u in n for u in units)) > 0.5)):
        choices = "|".join(dict.fromkeys(map(context.literal, units)))
        pattern = rf"[(（\[]\s*({choices})\s*[)）\]]"
        draft.columns["unit"] = {**draft.column_keys(column), "pattern": pattern}
        draft.explain(
            "columns.unit", "A unit in brackets after a product applies to that row", units[0]
        )
