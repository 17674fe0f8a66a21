"""Tells a form's results from prices that every page has above the form, such as today's."""

from dataclasses import replace
from functools import partial

from selectolax.lexbor import LexborHTMLParser

from marketday.extract import Document
from marketday.infer_layout import Guess
from marketday.infer_source.dates.search_forms import SearchForm
from marketday.infer_source.html_forms import named
from marketday.infer_source.probe import ProbeClient

_UTF8_HTML = (("Content-Type", "text/html; charset=utf-8"),)


def client_for_results(form: SearchForm, client: ProbeClient) -> ProbeClient | None:
    """A client that sees only tables in or after the form. None if no prices are above it."""
    selector = f"form:has({named(next(iter(form.boxes)))})"
    narrowed = client.with_guess(partial(_guess, selector, client))
    response = form.form.document.response
    return narrowed if client.has_prices(response) and not narrowed.has_prices(response) else None


def _guess(form: str, client: ProbeClient, document: Document) -> Guess:
    tree = LexborHTMLParser(document.text)
    kept = {node.mem_id for node in tree.css(f"{_below(form, 'table')}, table:has({form})")}
    for table in reversed(tree.css("table")):
        if table.mem_id not in kept:
            table.decompose()
    response = replace(document.response, headers=_UTF8_HTML, body=(tree.html or "").encode())
    guess = client.guess(Document(response))
    at = _below(form, guess.layout.table.at or "table")
    layout = guess.layout.model_copy(
        update={"table": guess.layout.table.model_copy(update={"at": at})}
    )
    comments = {**guess.comments, "table.at": "The prices above the form are not its results."}
    return replace(guess, layout=layout, comments=comments, skips_twin=True)


def _below(form: str, selector: str) -> str:
    """Narrow a selector to what is in the form, or follows it or an element that contains it."""
    after = f":is({form}, :has({form})) ~ *"
    return f":is({selector}):is({form} *, {after}, {after} *)"
