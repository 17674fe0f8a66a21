"""From a document to its layout, step by step."""

from dataclasses import replace

from marketday.clean import Vocabulary
from marketday.config.toml import validate
from marketday.errors import PageError, UsageError
from marketday.extract import Document, compression, encoding
from marketday.extract.formats import html, workbook
from marketday.extract.layout import Layout
from marketday.infer_layout import (
    candidates,
    choose_table,
    find_date,
    locate,
    non_data_rows,
    other_columns,
    product_market,
    unit_currency,
)
from marketday.infer_layout.draft import Keys, LayoutDraft
from marketday.infer_layout.hints import Guess, Hints, NoPrices
from marketday.infer_layout.warnings import contradictions, hidden_markets, rivals

_STEPS = (
    product_market.product,
    find_date.find,
    product_market.market,
    unit_currency.decimal,
    unit_currency.unit,
    unit_currency.currency,
    other_columns.spec,
    other_columns.fill_down,
    other_columns.rest,
    locate.header,
)


def infer_layout(document: Document, hints: Hints, vocabulary: Vocabulary) -> Guess:
    """Raises NoPrices if there is no price table, and UsageError if the user has to choose."""
    try:
        sketch = _begin(document, hints, vocabulary)
    except PageError as error:
        raise NoPrices(f"It {error.in_full().replace('table.encoding', '--encoding')}.") from None
    non_data_rows.set_aside(sketch)
    _take_columns(sketch)
    for step in _STEPS:
        step(sketch)
    keys = {"table": sketch.table, "columns": sketch.columns, "values": sketch.values}
    doubtful = (contradictions, rivals, hidden_markets)
    warnings = [*(warning for find in doubtful for warning in find(sketch)), *sketch.warnings]
    return Guess(
        validate(Layout, keys, "The guessed layout"), sketch.notes, warnings, sketch.comments
    )


def _begin(document: Document, hints: Hints, vocabulary: Vocabulary) -> LayoutDraft:
    document, table = _opened(document, hints)
    format = table["format"] = candidates.format_of(document)
    tables = choose_table.price_tables(document, format, hints, vocabulary)
    best = max(tables, key=lambda study: study.weight)
    parts = choose_table.alike(best, tables) if format in ("html", "sheet") else [best]
    if (last := parts[-1].candidate.node) is not None:
        html.check_closed(document, last)
    whole = replace(best, rows=[row for part in parts for row in part.rows])
    sketch = LayoutDraft(document, hints, vocabulary, whole, parts, table)
    if table.get("encoding") == "auto":
        codec = encoding.detect(document.content, document.response.header("Content-Type"))
        sketch.say("table.encoding", f"The text is in {codec}")
    locate.table(sketch, [t for t in tables if not any(t.rows == part.rows for part in parts)])
    return sketch


def _opened(document: Document, hints: Hints) -> tuple[Document, Keys]:
    """The document unpacked and decoded, and the keys of [table] that do so."""
    table: Keys = {}
    member = None
    if (
        compression.is_packed(document.content)
        and len(names := compression.members(document.content)) > 1
    ):
        if (member := hints.sheet) not in names:
            raise UsageError(f"The zip has several files. Choose with --sheet: {', '.join(names)}.")
        table["member"] = member
    inner = document.opened(member)
    if workbook.is_binary(content := inner.content):
        return inner, table
    content_type = inner.response.header("Content-Type")
    declared = encoding.declared(content, content_type) or "utf-8"
    if hints.encoding or declared != encoding.detect(content, content_type):
        table["encoding"] = codec = hints.encoding or "auto"
        return inner.opened(encoding=codec), table
    return inner, table


def _take_columns(sketch: LayoutDraft) -> None:
    fields = dict(sketch.study.fields)
    if product_market.is_about_one_product(sketch):
        names = fields.pop("product")
        if "name" in names.meanings:
            fields.setdefault("market", names)
    for name, column in sorted(fields.items(), key=lambda pair: pair[1].place):
        sketch.take(name, column)
    if across := sketch.study.across:
        sketch.table["across"] = {"field": across.field} | (
            {"pattern": across.pattern} if across.pattern else {}
        )
        sketch.used |= {f"across{column.place}": column for column in across.columns}
        sentence = f"Each of {len(across.columns)} columns has the prices of one {across.field}"
        sketch.say("table.across", sentence, across.columns[0].header)
