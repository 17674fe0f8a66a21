"""API keys and passwords. They exist only in the bytes that are sent.

Everywhere else a placeholder replaces them: in requests, responses, the archive and messages.
An ordinary value, such as a user name, is replaced only in what is archived of a request.
"""

import base64
import json
import os
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from urllib.parse import parse_qsl, quote, quote_plus, urlsplit

from marketday.config import template
from marketday.errors import PageError, UsageError
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.extract.layout import Pick
from marketday.http.redaction import Redactor, Rule, escaped_twice
from marketday.messages import Request, Response
from marketday.sources import RequestTemplate, Step
from marketday.sources.literal_secrets import PLACEHOLDER, LiteralSecrets, Secret
from marketday.sources.secret_fields import (
    MIN_SECRET_LENGTH,
    SECRET_WORDS,
    could_be_data,
    is_text,
    looks_like_key,
    names_secret,
    suggests_secret,
)
from marketday.urls import may_share_secrets, normalise

_MASK = "***"
_SECRET_FIELD = re.compile(
    rf"""((?:{SECRET_WORDS})[\w.-]{{0,40}}(?:=|": ?"?))[^&;?\s"]{{5,}}[^&;?\s":]""", re.IGNORECASE
)
"""A parameter in a URL, a form or JSON, whose name and length suggest a secret."""
_BASIC = re.compile(r"basic +([\w+/]+)=*", re.IGNORECASE)


class Secrets:
    def __init__(
        self,
        main: RequestTemplate,
        names: set[str],
        steps: Sequence[Step] = (),
        given: Mapping[str, str] | None = None,
        literals: Mapping[str, Secret] | None = None,
        url_picks: Sequence[Pick] = (),
    ) -> None:
        """The `given` values win over the environment's. The last two are those of `Source`."""
        requests, known = (main, *steps), ChainMap(dict(given or {}), os.environ)
        self._sites = {normalise(request.url, request.url) or "" for request in requests}
        self._secrets = {
            template.secret_placeholder(name): read_key(name, known) for name in sorted(names)
        } | dict(literals or {})
        fields = [field for request in requests for field in _fields(request)]
        rules, ordinary = [], []
        for placeholder, secret in self._secrets.items():
            own = tuple(dict.fromkeys(name for name, text in fields if placeholder in text))
            if rule := _rule_for_responses(placeholder, secret.value, own):
                rules.append(rule)
            else:
                ordinary.append(Rule(placeholder, secret.value, own or None, is_whole_token=True))
        self._ordinary = {rule.placeholder: self._secrets[rule.placeholder] for rule in ordinary}
        self._url_picks = url_picks
        self._authorization = None
        if main.user is not None:
            login = self._fill(template.fill(f"{main.user}:{main.password}", {}))
            self._authorization = f"Basic {base64.b64encode(login.encode()).decode()}"
        headers = (self._fill(text) for name, text in fields if name.lower() == "authorization")
        for number, header in enumerate(filter(None, [self._authorization, *headers])):
            for name, value in _forms_of_login(header):
                placeholder = template.secret_placeholder(f"{name}-{number}")
                self._secrets[placeholder] = Secret(value, quote(value, safe=""))
                rules.append(Rule(placeholder, value, is_whole_token=is_text(value)))
        self._redactor, self._request_redactor = Redactor(rules), Redactor([*rules, *ordinary])

        spelled_out = LiteralSecrets()  # only a crawl has replaced them with placeholders
        for request in requests:
            spelled_out.take_from(request)
        self._values = [s.value for s in (*self._secrets.values(), *spelled_out.found.values())]
        self._taken = [name for step in steps for name in step.take]
        self._tokens = {
            name: pick
            for step in steps
            for name, pick in step.take.items()
            if _sends_key(step)
            if names_secret(name)
            or any(names_secret(f) and name in template.placeholders(text) for f, text in fields)
        }
        """The picks of what a login gives in exchange for its password."""

    def is_own_site(self, url: str) -> bool:
        return any(may_share_secrets(site, url) for site in self._sites)

    def has_key_for(self, url: str) -> bool:
        return bool(self._values or self._authorization) and self.is_own_site(url)

    def with_ordinary_values(self, request: Request) -> Request:
        """The request with the URL that the site's links and redirects have for it."""
        url = request.url
        for placeholder, secret in self._ordinary.items():
            filled = url.replace(placeholder, secret.escaped)
            if filled != url and placeholder in self._request_redactor.text(filled):
                url = filled  # `for_archive` will find the value again
        return request if url == request.url else replace(request, url=url)

    def inject(self, request: Request) -> Request:
        """The request as it is sent. Keys go only to the source's own site."""
        if not (self._secrets or self._authorization) or not self.is_own_site(request.url):
            return request
        headers = tuple((name, self._fill(value)) for name, value in request.headers)
        if self._authorization:
            headers += (("Authorization", self._authorization),)
        is_json = ("Content-Type", "application/json") in headers
        body = (self._fill_json if is_json else self._fill_url)(request.body.decode()).encode()
        return replace(request, url=self._fill_url(request.url), headers=headers, body=body)

    def redact(self, response: Response) -> Response:
        """The response without the keys that it echoes, and without its cookies."""
        if response.header("Set-Cookie"):
            headers = tuple(
                (name, "(not kept)" if name.lower() == "set-cookie" else value)
                for name, value in response.headers
            )
            response = replace(response, headers=headers)
        return self._redactor.response(response)

    def for_archive(self, request: Request, response: Response) -> tuple[Request, Response]:
        """Also without a login's tokens and a request's ordinary values, which the crawl needs."""
        if self._tokens:
            redactor = _redactor_of(self._token_rules(response))
            context = {name: redactor.text(value) for name, value in response.context.items()}
            response = replace(response, url=redactor.text(response.url), context=context)
            request, response = redactor.request(request), redactor.response(response)
        if self._ordinary:
            hidden = replace(response, url=self._request_redactor.text(response.url))
            if self._read_from_url(hidden) == self._read_from_url(response):
                response = hidden
        return self._request_redactor.request(request) if self._secrets else request, response

    def hide(self, text: str) -> str:
        return self._request_redactor.text(text)

    def mask(self, text: str, context: Mapping[str, str] | None = None) -> str:
        """For logs and messages. Also hides session ids, and secrets that could be ordinary words.

        `context` is a request's values. Those that a step took from a page are usually tokens.
        """
        taken = {name: (context or {}).get(name, "") for name in self._taken}
        for value in taken.values():  # a form's state is too long to make a pattern of
            if len(value) >= MIN_SECRET_LENGTH:
                for spelling in (value, quote(value, safe=""), quote_plus(value)):
                    text = text.replace(spelling, _MASK)
        values = (*self._values, *(taken[name] for name in self._tokens))
        rules = tuple(Rule(_MASK, value) for value in values if len(value) >= MIN_SECRET_LENGTH)
        return mask_fields(PLACEHOLDER.sub(_MASK, _redactor_of(rules).text(text)))

    def _read_from_url(self, response: Response) -> list[list[str]]:
        return [Document(response, AUTO).pick_all(pick) for pick in self._url_picks]

    def _token_rules(self, response: Response) -> tuple[Rule, ...]:
        rules = []
        for name, pick in self._tokens.items():
            with suppress(PageError):  # not the login's response
                token = response.context.get(name) or Document(response, AUTO).pick(pick)
                if token and not could_be_data(token, "token"):
                    rules.append(Rule(template.secret_placeholder(f"taken-{name}"), token))
        return tuple(rules)

    def _fill(self, text: str, spell: Callable[[Secret], str] = lambda s: s.value) -> str:
        for placeholder, secret in self._secrets.items():
            text = text.replace(placeholder, spell(secret))
            text = text.replace(escaped_twice(placeholder), quote(secret.escaped, safe=""))
        return text

    def _fill_url(self, text: str) -> str:
        return self._fill(text, lambda secret: secret.escaped)

    def _fill_json(self, text: str) -> str:
        for placeholder, secret in self._secrets.items():
            if secret.is_number:
                text = text.replace(f'"{placeholder}"', secret.value)
        return self._fill(text, lambda secret: json.dumps(secret.value, ensure_ascii=False)[1:-1])


_redactor_of = lru_cache(maxsize=64)(Redactor)


def mask_fields(text: str) -> str:
    """Hides the parameters whose names suggest a secret."""
    return _SECRET_FIELD.sub(rf"\1{_MASK}", text)


def _fields(request: RequestTemplate) -> Iterator[tuple[str, str]]:
    """The name and the text of each, with a placeholder for each variable."""

    def within(name: str, value: object) -> Iterator[tuple[str, str]]:
        if isinstance(value, Mapping):
            for key, item in value.items():
                yield from within(key, item)
        elif isinstance(value, list):
            for item in value:
                yield from within(name, item)
        elif value and isinstance(value, str):
            for variable in template.variables(value):
                value = value.replace(f"${{{variable}}}", template.secret_placeholder(variable))
            yield name, value

    in_url = dict(parse_qsl(urlsplit(request.url).query))
    login = {"user": request.user, "password": request.password}
    return within(
        "", [in_url, request.query, request.form, request.json_body, request.headers, login]
    )


def _sends_key(step: Step) -> bool:
    has_placeholder = any(PLACEHOLDER.search(text) for _, text in _fields(step))
    is_named = any(names_secret(field) for field, _ in _fields(step))
    return has_placeholder or is_named or bool(template.variables(step.url))


def _rule_for_responses(placeholder: str, value: str, fields: Sequence[str]) -> Rule | None:
    """None for an ordinary value. A password that could be data is replaced in its own fields."""
    label = placeholder.split(".")[1]
    names = (label.removeprefix("literal-"), *fields)
    is_literal = names[0] != label
    if is_literal and not any(map(names_secret, names)):
        return Rule(placeholder, value) if looks_like_key(value, *names) else None
    if not could_be_data(value, *names):
        return Rule(placeholder, value, is_whole_token=is_text(value))
    is_key = any(names_secret(name) or suggests_secret(name) for name in names)
    return Rule(placeholder, value, fields) if is_key else None


def _forms_of_login(authorization: str) -> Iterator[tuple[str, str]]:
    """How a site may repeat a Basic login: in base64, decoded, or only the password."""
    if not (basic := _BASIC.fullmatch(authorization)) or len(basic[1]) < MIN_SECRET_LENGTH:
        return
    yield "basic", basic[1]
    with suppress(ValueError):
        user, _, password = base64.b64decode(f"{basic[1]}==").decode().partition(":")
        if not could_be_data(password, "password"):
            yield "basic-password", password
        elif password and not could_be_data(f"{user}:{password}"):
            yield "basic-login", f"{user}:{password}"


def read_key(name: str, known: Mapping[str, str]) -> Secret:
    value = known.get(name, "").strip()
    if not value or not value.isprintable():
        raise UsageError(f"Set the environment variable {name} to the key that this source needs.")
    return Secret(value, quote(value, safe=""))
