"""The product and the market, where no header names their column."""

import re
from collections.abc import Callable, Iterator

from marketday.errors import UsageError
from marketday.infer_layout import context, header_words
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.context import Snippet
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import NoPrices


def product(sketch: LayoutDraft) -> None:
    if sketch.has("product"):
        return
    texts = [c for c in sketch.free if c.is_text and c.units < 0.5]
    unnamed = [c for c in texts if not c.meanings or re.search(r"\d", c.header)]
    if sketch.hints.product:
        sketch.values["product"] = sketch.hints.product
    if not (
        sketch.hints.product or _from_surroundings(sketch, "product", sketch.vocabulary.commodity)
    ):
        # Lows and highs alone may be those of the weather.
        is_money = any(c.meanings & {"price", "money"} for c in sketch.study.prices)
        if not sketch.document.is_file and not (unnamed and is_money):
            raise NoPrices("No prices were found: no table names its products.")
        if not unnamed or "product" in sketch.hints.columns:
            raise UsageError(
                "No product was found. Name its column with --column product=…, or if all rows "
                "are of one product, give --product."
            )
        sketch.take("product", unnamed[0])
        sketch.warnings.append(
            f"No header names the product, so the column {unnamed[0]} is taken for it. "
            "--column product=… chooses another."
        )
    elif sketch.may_take("market") and not sketch.hints.market:
        # A region has one market or more; a link such as "Details" and a flag have few values.
        regions = [len(set(c.filled)) for c in _regions(sketch)]
        fewest = max(regions, default=min(2, len(sketch.study.rows)))
        if places := [c for c in unnamed if len(set(c.filled)) >= fewest and _has_names(c)]:
            sketch.take("market", places[0])


def market(sketch: LayoutDraft) -> None:
    if sketch.hints.market:
        sketch.values["market"] = sketch.hints.market
    elif not sketch.has("market"):
        found = _from_surroundings(sketch, "market", _is_market)
        regions = _regions(sketch)
        if not found and regions and sketch.may_take("market"):
            sketch.take("market", max(regions, key=lambda column: len(set(column.filled))))


def is_about_one_product(sketch: LayoutDraft) -> bool:
    """Whether a title names the product, so that a column of names lists places or varieties."""
    column = sketch.study.fields.get("product")
    if (
        not column
        or column.products
        or column.meanings not in ({"name"}, {"variety"})
        or "product" in sketch.hints.columns
    ):
        return False
    return bool(sketch.hints.product) or any(
        True for s in sketch.snippets for _ in _names(s, "product", sketch.vocabulary.commodity)
    )


def _regions(sketch: LayoutDraft) -> list[ColumnProfile]:
    return [c for c in sketch.free if c.is_text and c.meanings - {"name"} == {"region"}]


def _has_names(column: ColumnProfile) -> bool:
    is_full = len(column.filled) > len(column.sample) / 2
    return is_full and column.share(lambda text: len(text) > 1) > 0.5


def _is_market(text: str) -> object:
    return re.fullmatch(header_words.PHRASES["market"], text)


def _is_label_of(field: str, label: str) -> bool:
    return header_words.meanings(label) - {"name"} == {field}


def _from_surroundings(sketch: LayoutDraft, field: str, is_known: Callable[[str], object]) -> bool:
    for snippet in sketch.snippets:
        for name in _names(snippet, field, is_known):
            if pick := context.by_context(sketch.document, snippet, name):
                sketch.pick(field, pick, name, snippet.where)
                return True
    return False


def _names(snippet: Snippet, field: str, is_known: Callable[[str], object]) -> Iterator[str]:
    """A text that is labelled as the field, and then the known names in it."""
    text, label = snippet.text.strip(), snippet.label
    value = ""
    if snippet.is_value and _is_label_of(field, label):
        value = text  # which may have a colon of its own: "Puebla: Central de Abasto"
    elif labelled := re.fullmatch(r"([^:：]{1,20})[:：]\s*([^:：]+)", text):
        label, value = labelled.groups()
    elif label.endswith((":", "：")) and not re.search("[:：]", text):
        value = text
    is_name = re.search(r"[^\W\d]", value) and len(value) < 60 and value[-1] not in ":："
    if is_name and _is_label_of(field, label) and not header_words.has("everything", value):
        yield value
    for piece in re.split(header_words.PHRASES["filler"], text, flags=re.IGNORECASE):
        if len(piece := piece.strip()) > 1 and is_known(piece):
            yield piece
