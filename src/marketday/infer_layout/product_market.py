"""Finds the product and the market, if no header names their column."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from marketday.clean import find_dates
from marketday.errors import UsageError
from marketday.infer_layout import header_words, picks
from marketday.infer_layout.choose_table import TableProfile
from marketday.infer_layout.column_profile import ColumnProfile, product_in
from marketday.infer_layout.context import Snippet
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.header_parts import STAGES
from marketday.infer_layout.hints import NoPrices, column_option
from marketday.infer_layout.titles import is_prose, labelled_values, meanings_in
from marketday.option_names import option

_NEAR_SNIPPETS = 12
_MAX_NAME_WORDS = 8
_MAX_MARKET_WORDS = 3
_IN_NAMES = {"package", "serial", "spec", "variety", "idle"}


def find_product(draft: LayoutDraft) -> None:
    if draft.has("product"):
        if draft.profile.across and draft.profile.across.field == "product":
            _market_from_names(draft)
        return
    unnamed = _unnamed_columns(draft)
    if draft.hints.product:
        draft.values["product"] = draft.hints.product
    has_names = any(column.mentions_products >= 0.25 for column in unnamed)
    if not (draft.hints.product or (not has_names and _product_from_context(draft))):
        # A table with only lows and highs may be a weather report.
        is_money = any(c.meanings & {"price", "money"} for c in draft.profile.prices)
        if not (draft.document.is_file or draft.document.is_binary) and not (unnamed and is_money):
            raise NoPrices("No prices were found: no table names its products.")
        is_doubtful = draft.earlier and not has_names  # a further table needs more evidence
        if not unnamed or is_doubtful or "product" in draft.hints.columns:
            raise UsageError(
                f"No product was found. Name its column with {column_option('product')}, or give "
                f"{option('product')} if all rows are for one product."
            )
        unnamed.sort(key=lambda column: column.mentions_products < 0.25)
        draft.assign("product", unnamed[0])
        draft.warnings.append(
            f"No header names the product, so the column {unnamed[0]} is used. "
            f"Choose another with {column_option('product')}"
        )
    else:
        _market_from_names(draft)


def find_market(draft: LayoutDraft) -> None:
    if draft.hints.market:
        draft.values["market"] = draft.hints.market
    elif draft.may_assign("market") and (column := _parent_name(draft)):
        draft.assign("market", column)
    elif not draft.has("market"):
        regions = _region_columns(draft)
        names = {name for s in draft.snippets for name in _names_in(s, "market", _is_market)}
        snippets = draft.snippets if len(names) == 1 else draft.own_snippets
        if _title_field(draft)[0] == "market":
            snippets = [snippet for snippet in snippets if not snippet.is_inherited]
        found = _pick_name(draft, "market", snippets, lambda s: _names_in(s, "market", _is_market))
        if not found and regions and draft.may_assign("market"):
            draft.assign("market", max(regions, key=lambda column: len(set(column.filled))))
        elif not found:
            _pick_name(draft, "market", snippets, _markets_in_title)


def find_title_field(draft: LayoutDraft) -> None:
    """Tables with the same columns differ in a title. It gives a field that no column has."""
    field, own = _title_field(draft)
    if not field or draft.has(field) or field in draft.values or own in draft.titles_used:
        return
    if own == draft.parts[0].candidate.grid.title:
        draft.table["title"] = field
        draft.explain("table.title", f"Each table's title gives its {field}", own)
    else:
        pick = {"title": "table", "nth": draft.parts[0].titles.index(own) + 1}
        draft.set_value(field, pick, own, "each table's title")


def _title_field(draft: LayoutDraft) -> tuple[str, str]:
    """The field that the differing titles give, and this table's title. Both may be empty."""
    siblings = draft.siblings
    titles = _differing_titles(siblings) if len(siblings) > 1 and "spec" not in draft.values else ()
    if not titles or any(header_words.has("unnamed", t) or any(find_dates(t)) for t in titles):
        return "", ""
    by_title = defaultdict[str, set[str]](set)
    for title, table in zip(titles, siblings, strict=True):
        by_title[title].update(table.cells(c) if (c := table.fields.get("product")) else ())
    names = by_title.values()
    is_repeated = len(set.union(*names)) < 0.75 * sum(map(len, names))
    own = titles[siblings.index(draft.parts[0])]
    if not draft.has("product") and "product" not in draft.values:
        return "product", own
    is_market = any("market" in header_words.meanings(title) for title in titles)
    is_market = is_repeated or (is_market and "price" not in meanings_in(own))
    return "market" if is_market else "category", own


def _differing_titles(tables: Sequence[TableProfile]) -> Sequence[str]:
    """The tables' names, or else their nearest titles that differ."""
    names = [table.candidate.grid.title for table in tables]
    choices = (names, *zip(*(table.titles for table in tables), strict=False))
    return next((titles for titles in choices if len(set(titles)) > 1 and all(titles)), ())


def _parent_name(draft: LayoutDraft) -> ColumnProfile | None:
    """In JSON such as {"markets": [{"name": "Pune", "items": […]}]}, the market's name."""
    parent = str(draft.table.get("at", "")).rpartition(".*")[0].rpartition(".")[2]
    names = (column for column in draft.unused if column.header in ("../name", "../key"))
    return next(names, None) if header_words.meanings(parent) == {"market"} else None


def _unnamed_columns(draft: LayoutDraft) -> list[ColumnProfile]:
    texts = [c for c in draft.unused if c.is_text and c.units < 0.5]
    return [c for c in texts if not c.meanings or re.search(r"\d", c.header)]


def _market_from_names(draft: LayoutDraft) -> None:
    """If the rows are not products, a column of unknown names has their markets."""
    if draft.may_assign("market") and not draft.hints.market:
        # There are at least as many markets as regions. A column of links or flags has few values.
        regions = [len(set(c.filled)) for c in _region_columns(draft)]
        fewest = max([*regions, min(2, len(draft.profile.rows))])
        places = [c for c in _unnamed_columns(draft) if len(set(c.filled)) >= fewest]
        if places := [*filter(_has_names, places)]:
            draft.assign("market", places[0])


def _product_from_context(draft: LayoutDraft) -> bool:
    """A title that is a known product, or else one that has one among its words."""
    vocabulary, snippets = draft.vocabulary, [s for s in draft.own_snippets if not s.is_inherited]
    near = [
        s for n, s in enumerate(snippets) if n < _NEAR_SNIPPETS or "price" in meanings_in(s.text)
    ]

    def whole(snippet: Snippet) -> Iterator[str]:
        text = snippet.text.strip()
        is_own = text in draft.parts[0].titles[:3] and text in draft.parts[0].candidate.grid.context
        is_name = len(text.split()) <= _MAX_NAME_WORDS and meanings_in(text) <= _IN_NAMES
        if is_own and is_name and product_in(text, vocabulary) and not any(find_dates(text)):
            yield text

    def mentioned(snippet: Snippet) -> Iterator[str]:
        if snippet.pick_keys().keys() & {"title", "css"}:
            yield from filter(None, [product_in(snippet.text, vocabulary)])

    def differing(snippet: Snippet) -> Iterator[str]:
        others = [title for table in draft.siblings[1:] for title in table.titles]
        pieces = [piece for piece in _pieces(snippet.text) if not any(piece in t for t in others)]
        if others and len(pieces) == 1 and "price" in meanings_in(snippet.text):
            yield pieces[0]

    return (
        (draft.format.has_sections and _pick_name(draft, "product", near, whole))
        or _pick_name(
            draft, "product", snippets, lambda s: _names_in(s, "product", vocabulary.commodity)
        )
        or _pick_name(draft, "product", near, mentioned)
        or _pick_name(draft, "product", near, differing)
    )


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
    titles = (snippet for snippet in draft.own_snippets if not snippet.is_inherited)
    names = (name for s in titles for name in _names_in(s, "product", draft.vocabulary.commodity))
    return bool(draft.hints.product) or any(names)


def _region_columns(draft: LayoutDraft) -> list[ColumnProfile]:
    """With the one that the user gave as the region, which may be the table's only place."""
    places = [c for c in draft.unused if c.is_text and c.meanings - {"name"} == {"region"}]
    return [*places, *filter(None, [draft.used.get("region")])]


def _has_names(column: ColumnProfile) -> bool:
    is_full = len(column.filled) > len(column.sample) / 2
    return is_full and column.share(lambda text: len(text) > 1) > 0.5


def _is_market(text: str) -> object:
    return re.fullmatch(header_words.PHRASES["market"], text)


def _markets_in_title(snippet: Snippet) -> Iterator[str]:
    """A name such as "Peliyagoda Fish Market". "Wholesale Market" names none."""
    if header_words.has("note", snippet.text) or snippet.text.count("Market,") > 1:
        return
    text = snippet.text.strip()
    meanings, unknown = header_words.parse_header(text)
    is_name = 0 < unknown <= _MAX_MARKET_WORDS and meanings - STAGES == {"market"}
    if is_name and header_words.spans(text)[-1][1:] == (len(text), "market"):
        yield text
    for name in re.findall(header_words.PHRASES["market_in_title"], snippet.text):
        generic = (
            end for _, end, meaning in header_words.spans(name) if meaning in ("product", "price")
        )
        name = name[max(generic, default=0) :].strip()
        if header_words.parse_header(name).unknown and not is_prose(snippet.text):
            yield name


def _is_label_of(field: str, label: str) -> bool:
    return header_words.meanings(label) - {"name", *STAGES} == {field}


def _pick_name(
    draft: LayoutDraft,
    field: str,
    snippets: Iterable[Snippet],
    names_in: Callable[[Snippet], Iterable[str]],
) -> bool:
    for snippet in snippets:
        for name in names_in(snippet):
            if pick := picks.by_neighbours(draft, snippet, name):
                draft.set_value(field, pick, name, snippet.where)
                draft.titles_used.add(snippet.text)
                return True
    return False


def _pieces(title: str) -> Iterator[str]:
    """The names in a title: what is left between its dates, marks and common words."""
    pieces = map(str.strip, re.split(header_words.PHRASES["filler"], title, flags=re.IGNORECASE))
    return (piece for piece in pieces if len(piece.encode()) > 2)


def _names_in(snippet: Snippet, field: str, is_known: Callable[[str], object]) -> Iterator[str]:
    """The snippet's value if it is labelled as the field, and then the known names in it."""
    text, label = snippet.text.strip(), snippet.label
    value = ""
    if snippet.is_value and _is_label_of(field, label):
        value = text  # which may have a colon of its own: "Puebla: Central de Abasto"
    elif labelled := [pair for pair in labelled_values(text) if _is_label_of(field, pair[0])]:
        label, value = labelled[0]
    elif label.endswith((":", "：")) and not re.search("[:：]", text):
        value = text
    is_name = re.search(r"[^\W\d]", value) and len(value) < 60 and value[-1] not in ":："
    if is_name and _is_label_of(field, label) and not header_words.has("everything", value):
        yield value
    yield from filter(is_known, _pieces(text))
