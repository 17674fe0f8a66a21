"""A page's forms as requests. A token in a form becomes a placeholder, which a step fills."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from selectolax.lexbor import LexborNode

from marketday.config import template
from marketday.extract import Document
from marketday.extract.forms import form_fields
from marketday.extract.layout import Pick
from marketday.infer_source.request_fields import escaped
from marketday.paginators.indicators import phrases
from marketday.sources import RequestTemplate, Step
from marketday.urls import with_parameter, without_parameters


@dataclass(frozen=True, slots=True)
class HtmlForm:
    node: LexborNode
    document: Document
    action: str
    values: Mapping[str, str]
    """What a browser would send, without the button."""
    encoding: str
    changing: frozenset[str] = frozenset()
    """The hidden fields that have a new value each time the page is read."""

    @property
    def is_posted(self) -> bool:
        return (self.node.attributes.get("method") or "").lower() == "post"

    @property
    def tokens(self) -> dict[str, str]:
        """By the name of their placeholder."""
        return {placeholder: self.values[name] for placeholder, name in self._token_fields.items()}

    def css(self, selector: str) -> list[LexborNode]:
        # If a form starts between the rows of a table, the parser moves its fields out of it.
        return (self.node if self.node.first_child else self.document.html).css(selector)

    def compared_with(self, earlier: Document) -> Self:
        """Use another reading of the page to find tokens that have an unusual name."""
        hidden = (node.attributes for node in earlier.html.css("input[type=hidden i][name][value]"))
        seen = {(attributes["name"], attributes["value"]) for attributes in hidden}
        names = {name for name, _ in seen}
        changing = (n for n, text in self.values.items() if n in names and (n, text) not in seen)
        return replace(self, changing=frozenset(changing))

    def request(self, changes: Mapping[str, str]) -> RequestTemplate:
        tokens = {name: f"{{{placeholder}}}" for placeholder, name in self._token_fields.items()}
        fields = {**self.values, **tokens, **changes}
        if self.is_posted:
            # An action may repeat the last search, which would hide a change of the fields.
            url = without_parameters(self.action, fields)
            return RequestTemplate(url=url, form=fields, encoding=self.encoding)
        url = self.action.partition("?")[0]  # a browser discards the action's own query
        for name, text in fields.items():
            url = with_parameter(url, escaped(name, self.encoding), escaped(text, self.encoding))
        return RequestTemplate(url=url, encoding=self.encoding)

    def steps(self, page: RequestTemplate, *, always: bool = False) -> tuple[Step, ...]:
        """The step that gets fresh tokens from the form's `page`, if the form has any.

        With `always`, the page is read anyway, because it may set a cookie.
        """
        take = {
            placeholder: Pick(css=named(name), attribute="value")
            for placeholder, name in self._token_fields.items()
        }
        keys = page.model_dump(by_alias=True, exclude_defaults=True)
        return (Step(**keys, take=take),) if take or always else ()

    @property
    def _token_fields(self) -> dict[str, str]:
        """The names of the fields that hold a token, by the name of their placeholder."""
        names = (
            name
            for name, text in self.values.items()
            if text and (name in self.changing or phrases.TOKEN.search(name))
        )
        return {f"token{n or ''}": name for n, name in enumerate(names)}


def forms_on(document: Document, encoding: str) -> Iterator[HtmlForm]:
    for node in document.html.css("form"):
        link = node.attributes.get("action")
        action = document.resolve(link, encoding) if link else document.response.url
        values = dict(form_fields(node, document))
        # Text in braces would be read as a placeholder or as an environment variable.
        texts = [*values, *values.values()]
        if action and not (template.placeholders(texts) or template.variables(texts)):
            yield HtmlForm(node, document, action, values, encoding)


def named(name: str) -> str:
    """A CSS selector for the fields with this name."""
    return f"[name={json.dumps(name, ensure_ascii=False)}]"
