"""Reads tables whose product is not in their rows, because a menu has chosen it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from marketday.clean import Vocabulary
from marketday.errors import MarketdayError
from marketday.extract import Document
from marketday.extract.layout import Pick
from marketday.infer_layout import Guess, header_words, infer_layout
from marketday.infer_source.dates import words
from marketday.infer_source.dates.form_menus import Menu
from marketday.infer_source.dates.search_forms import search_forms
from marketday.infer_source.plan import Exploration
from marketday.infer_source.probe import ProbeClient, ProbedPage
from marketday.sources import RequestTemplate

Explore = Callable[[RequestTemplate, ProbedPage, ProbeClient], Exploration | None]

_CHOSEN = "the chosen product"
"""The product of all rows, until the menu's labels take its place."""


def explore_with_products(
    explore: Explore, request: RequestTemplate, start: ProbedPage, client: ProbeClient
) -> Exploration | None:
    """Call `explore`. If the page has a menu of products, tables need not name theirs."""
    menus = (menu for form in search_forms(request, start) for menu in form.menus)
    menu = next((menu for menu in menus if has_products(menu, client.vocabulary)), None)
    if menu and not client.hints.product:
        lenient = client.with_guess(partial(_guess, menu, client))
        found = explore(request, lenient.infer_page(start.document.response), lenient)
        if not (found and lacks_product(found.guess)):
            return found
    return explore(request, start, client)


def has_products(menu: Menu, vocabulary: Vocabulary) -> bool:
    is_named = words.PRODUCT.search(menu.description) and not menu.has_markets
    return bool(is_named) or _has_known_products(menu, vocabulary)


def lacks_product(guess: Guess) -> bool:
    """Whether the product is still to be taken from a menu."""
    return guess.layout.values.get("product") == Pick(text=_CHOSEN)


def _has_known_products(menu: Menu, vocabulary: Vocabulary) -> bool:
    known = [label for label in menu.options.values() if vocabulary.commodity(label)]
    return 2 * len(known) > len(menu.options)


def _guess(menu: Menu, client: ProbeClient, document: Document) -> Guess:
    # A menu that is only called "product" may list groups, so a column of names wins over it.
    if not _has_known_products(menu, client.vocabulary):
        with suppress(MarketdayError):
            plain = infer_layout(document, client.hints, client.vocabulary)
            column = plain.layout.columns.get("product")
            if column and header_words.meanings(" ".join(column.header)) != {"variety"}:
                return plain
    return infer_layout(document, replace(client.hints, product=_CHOSEN), client.vocabulary)
