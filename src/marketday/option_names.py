"""Names an option in a message the way its reader writes it.

Code below `cli/` and `web/` knows an option only by its Python name. The command line and the web
API each set their own spelling, so one message says `start` to a script, --from in a terminal and
`from` to a client of the API.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

Spelling = Callable[[str, object], str]
"""From an option's Python name, and a value or None, to the text in a message."""

_FLAGS = {
    "start": "--from",
    "end": "--to",
    "columns": "--column",
    "to": "-o",
    "internal": "--all",
}
"""The flags that are not named like their Python arguments."""


def _in_python(name: str, value: object) -> str:
    if value is None:
        return f"`{name}`"
    written = json.dumps(value, ensure_ascii=False) if isinstance(value, str | dict) else value
    return f"`{name}={written}`"


def as_flag(name: str, value: object) -> str:
    """A Python argument as a user types it: `at_version=3` is `--at-version 3`."""
    flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    if value is None or value is True:
        return flag
    if isinstance(value, Mapping):
        return " ".join(f"{flag} {key}={quoted(item)}" for key, item in value.items())
    values = value if isinstance(value, list | tuple) else [value]
    return " ".join(f"{flag} {quoted(item)}" for item in values)


def as_argument(positional: Mapping[str, str], name: str, value: object) -> str:
    """Like `as_flag`, for a command whose `positional` arguments have these names in its help."""
    if name not in positional:
        return as_flag(name, value)
    return positional[name] if value is None else quoted(value)


def quoted(value: object) -> str:
    """Double quotes work in every shell, on Windows too."""
    text = str(value)
    return text if re.fullmatch(r"[\w.,:/%…-]+", text) or '"' in text else f'"{text}"'


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_in_python)


def option(name: str, value: object = None) -> str:
    """`option("engine", "spark")` is `engine="spark"` in Python, --engine spark in a shell."""
    return _spelling.get()(name, value)


def current_spelling() -> Spelling:
    """For `spelled` in another process."""
    return _spelling.get()


@contextmanager
def spelled(spelling: Spelling) -> Iterator[None]:
    """Use `spelling` in this context. A new thread needs `contextvars.copy_context` to keep it."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)
