"""The unit and the currency that prices are in, and their decimal mark."""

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

_BRACKETED = r"[(（\[]\s*([^()（）\[\]]+?)\s*[)）\]]"


def unit(sketch: LayoutDraft) -> None:
    given = sketch.hints.unit
    column = sketch.used.get("unit")
    is_empty = column and column.sample and not column.filled and "unit" not in sketch.hints.columns
    if is_empty and any("package" in other.meanings for other in sketch.free):
        del sketch.columns["unit"], sketch.used["unit"]
    stated = [found for c in sketch.study.prices for found in _in_header(sketch, c.header)]
    if stated and column and sketch.has("unit") and "unit" not in sketch.hints.columns:
        _weigh_up(sketch, column, stated[0])
    if stated and not sketch.has("unit"):
        sketch.pick("unit", stated[0], stated[0], "the price's header")
        if given and sketch.vocabulary.kilograms(given, None) != sketch.vocabulary.kilograms(
            stated[0], None
        ):
            sketch.warnings.append(f'The header says "{stated[0]}", so --unit is not used.')
    elif given:
        sketch.values["unit"] = given
    elif sketch.has("unit") or any("/" in t for c in sketch.study.prices for t in c.filled):
        return
    elif not _from_surroundings(sketch):
        packages = [c for c in sketch.free if "package" in c.meanings and c.is_text]
        if packages and sketch.may_take("unit"):
            sketch.take("unit", packages[0])
            sketch.warnings.append(f"Prices are taken to be per {packages[0]}; else give --unit.")
    if sketch.may_take("unit"):
        _from_names(sketch)
    if not sketch.has("unit") and "unit" not in sketch.values:
        sketch.warnings.append("No unit was found, so there is no price per kg. Give --unit.")


def currency(sketch: LayoutDraft) -> None:
    given, study = sketch.hints.currency, sketch.study
    headers = [column.header for column in study.prices]
    stated = next(filter(None, map(currency_of, headers)), None)
    cells = [t for c in (*study.prices, sketch.used.get("unit")) if c for t in c.filled[:20]]
    if stated and not sketch.has("currency"):
        sketch.pick("currency", stated, stated, "the price's header")
        if given and given.upper() != stated:
            sketch.warnings.append(f"The header says {stated}, so --currency is not used.")
    elif given:
        sketch.values["currency"] = given.upper()
    elif not sketch.has("currency") and not any(map(currency_of, cells)):
        near = [
            s.text for s in sketch.snippets if header_words.meanings(s.text) & {"price", "unit"}
        ]
        domain = (urlsplit(sketch.document.response.url).hostname or "").rpartition(".")[2]
        local = header_words.PHRASES["domains"].get(domain)
        if len(codes := set(map(currency_of, near)) - {None}) == 1:
            sketch.pick("currency", code := str(codes.pop()), code, "a heading")
        elif local and re.search(local["sign"], " ".join((*headers, *cells, *near))):
            sketch.pick("currency", local["currency"], local["currency"], "the site's country")
        else:
            sketch.warnings.append("No currency was found. Give --currency.")


def decimal(sketch: LayoutDraft) -> None:
    study = sketch.study
    cells = (text for column in study.prices for text in study.cells(column))
    texts = {text for text in cells if not isinstance(text, Numeral)}
    marks = [sketch.hints.decimal] if sketch.hints.decimal else decimal_marks(texts)
    if len(marks) > 1 and (volume := sketch.used.get("volume")):
        marks = decimal_marks(texts | {t for t in volume.filled if not isinstance(t, Numeral)})
    if len(marks) > 1 and _is_in_point_money(sketch, texts):
        marks = ["."]
        sketch.notes.append("With this money, a comma is taken to separate thousands.")
    if len(marks) > 1:
        example = min(texts, key=lambda text: (len(decimal_marks([text])) < 2, text))
        raise UsageError(
            f'The price "{example}" can be read in two ways. Say which mark stands before the '
            "decimals: --decimal . or --decimal ,"
        )
    if marks == [","]:
        sketch.table["decimal"] = ","
        sketch.say("table.decimal", "Numbers have a decimal comma")


def _weigh_up(sketch: LayoutDraft, column: ColumnProfile, stated: str) -> None:
    """Beside "Price per kg", a unit such as "10 kg box" only says how the goods are packed."""
    kilograms = partial(sketch.vocabulary.kilograms, currency=None)
    if not kilograms(stated) or column.share(lambda t: kilograms(t) != kilograms(stated)) <= 0.5:
        return
    choice = f'--column unit="{column.header or column.place + 1}" takes the column'
    if column.share(is_package) > 0.5:
        del sketch.columns["unit"], sketch.used["unit"]
    else:
        choice = "--column unit= takes the header"
    sketch.warnings.append(f'The header says "{stated}", but {column} does not. {choice} instead.')


def _is_in_point_money(sketch: LayoutDraft, prices: set[str]) -> bool:
    """Whether 1,400 stands with money that is never written with a decimal comma."""
    if any("." in re.sub(r"[^\W\d]\.", "", text) for text in prices):
        return False
    headers = (column.header for column in sketch.study.prices)
    return any(header_words.has("point_money", text) for text in (*headers, *prices))


def _in_header(sketch: LayoutDraft, header: str) -> Iterator[str]:
    spaced = header.replace("_x0020_", " ").replace("_", " ")
    shapes = (
        _BRACKETED,
        *header_words.PHRASES["units"],
        r"(?:/|\b[Pp]er )\s*(\d*\s?\w+)",
        r" (\S+)$",
    )
    found = (captured(match) for shape in shapes for match in re.finditer(shape, spaced))
    return filter(sketch.vocabulary.is_unit, found)


def _from_surroundings(sketch: LayoutDraft) -> bool:
    others = {c.header for c in sketch.study.columns if c.meanings & {"volume", "change"}}
    if any("package" in column.meanings for column in sketch.free):
        # "Price per kg" does not speak for the price of the package beside it.
        others |= {column.header for column in sketch.free if column.is_price}
    for snippet in (s for s in sketch.snippets if s.text not in others):
        labelled = [rf"^({re.escape(snippet.text)})$"] * (
            header_words.meanings(snippet.label) == {"unit"}
        )
        for shape in (*header_words.PHRASES["units"], *labelled):
            text = captured(re.search(shape, snippet.text))
            if not sketch.vocabulary.is_unit(text):
                continue
            document = sketch.document
            pick = (
                context.by_context(document, snippet, text)
                if shape in labelled
                else context.by_shape(document, snippet, shape, text)
            )
            sketch.pick("unit", pick or text, text, snippet.where)
            return True
    return False


def _from_names(sketch: LayoutDraft) -> None:
    """Such as "Pineapple (each)", which overrides the unit of the rest of the list."""
    if not (column := sketch.used.get("product")):
        return
    asides = {a for name in set(sketch.study.cells(column)) for a in re.findall(_BRACKETED, name)}
    # "(5 kg)" or "(box)" is as often the pack that a price per kg is for.
    per = [a for a in asides if re.match(r"(?i)(?:per|l[ae]s?|por|每|元/)\b|[每元]|each", a)]
    has_default = "unit" in sketch.values
    units = sorted(filter(sketch.vocabulary.is_unit, per if has_default else asides))
    if units and (per or (len(units) and column.share(lambda n: any(u in n for u in units)) > 0.5)):
        choices = "|".join(dict.fromkeys(map(context.literal, units)))
        pattern = rf"[(（\[]\s*({choices})\s*[)）\]]"
        sketch.columns["unit"] = {**sketch.place(column), "pattern": pattern}
        sketch.say("columns.unit", "A unit in brackets after the product is that row's", units[0])
