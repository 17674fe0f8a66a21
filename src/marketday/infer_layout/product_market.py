"""Finds the product and the market, if no header names their column."""

import re
from collections.abc import Callable, Iterator

from marketday.errors import UsageError
from marketday.infer_layout import context, header_words
from marketday.infer_layout.column_profile import ColumnProfile
from marketday.infer_layout.context import Snippet
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import NoPrices, column_option
from marketday.option_names import option


def find_product(draft: LayoutDraft) -> None:
    if draft.has("product"):
        return
    texts = [c for c in draft.unused if c.is_text and c.units < 0.5]
    unnamed = [c for c in texts if not c.meanings or re.search(r"\d", c.header)]
    if draft.hints.product:
        draft.values["product"] = draft.hints.product
    if not (draft.hints.product or _from_context(draft, "product", draft.vocabulary.commodity)):
        # A table with only lows and highs may be a weather report.
        is_money = any(c.meanings & {"price", "money"} for c in draft.profile.prices)
        if not draft.document.is_file and not (unnamed and is_money):
            raise NoPrices("No prices were found: no table names its products.")
        if not unnamed or "product" in draft.hints.columns:
            raise UsageError(
                f"No product was found. Name its column with {column_option('product')}, or give "
                f"{option('product')} if all rows are for one product."
            )
        draft.assign("product", unnamed[0])
        draft.warnings.append(
            f"No header names the product, so the column {unnamed[0]} is used. "
            f"Choose another with {column_option('product')}"
        )
    elif draft.may_assign("market") and not draft.hints.market:
        # There are at least as many markets as regions. A column of links or flags has few values.
        regions = [len(set(c.filled)) for c in _region_columns(draft)]
        fewest = max(regions, default=min(2, len(draft.profile.rows)))
        if places := [c for c in unnamed if len(set(c.filled)) >= fewest and _has_names(c)]:
            draft.assign("market", places[0])


def find_market(draft: LayoutDraft) -> None:
    if draft.hints.market:
        draft.values["market"] = draft.hints.market
    elif not draft.has("market"):
        found = _from_context(draft, "market", _is_market)
        regions = _region_columns(draft)
        if not found and regions and draft.may_assign("market"):
            draft.assign("market", max(regions, key=lambda column: len(set(column.filled))))


def is_about_one_product(draft: LayoutDraft) -> bool:
    """Whether a title names the product. A column of names then lists places or varieties."""
    column = draft.profile.fields.get("product")
    if (
        not column
        or column.products
        or column.meanings not in ({"name"}, {"variety"})
        or "product" in draft.hints.columns
    ):
        return False
    return bool(draft.hints.product) or any(
        True for s in draft.snippets for _ in _names_in(s, "product", draft.vocabulary.commodity)
    )


def _region_columns(draft: LayoutDraft) -> list[ColumnProfile]:
    return [c for c in draft.unused if c.is_text and c.meanings - {"name"} == {"region"}]


def _has_names(column: ColumnProfile) -> bool:
    is_full = len(column.filled) > len(column.sample) / 2
    return is_full and column.share(lambda text: len(text) > 1) > 0.5


def _is_market(text: str) -> object:
    return re.fullmatch(header_words.PHRASES["market"], text)


def _is_label_of(field: str, label: str) -> bool:
    return header_words.meanings(label) - {"name"} == {field}


def _from_context(draft: LayoutDraft, field: str, is_known: Callable[[str], object]) -> bool:
    for snippet in draft.snippets:
        for name in _names_in(snippet, field, is_known):
            if pick := context.pick_by_neighbours(draft.document, snippet, name):
                draft.set_value(field, pick, name, snippet.where)
                return True
    return False


def _names_in(snippet: Snippet, field: str, is_known: Callable[[str], object]) -> Iterator[str]:
    """The snippet's value if it is labelled as the field, and then the known names in it."""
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
