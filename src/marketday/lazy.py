"""Work that is put off until it is needed, so that commands and workers start quickly."""

import re
import sys
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from importlib import import_module
from typing import TypeVar, cast

T = TypeVar("T")


class _Proxy:
    def __init__(self, make: Callable[[], object], **known: object) -> None:
        self._make = cache(make)
        vars(self).update(known)

    def __getattr__(self, name: str) -> object:
        value = vars(self)[name] = getattr(self._make(), name)
        return value


def constant(make: Callable[[], T]) -> T:
    """Made when one of its attributes is first used. Operators and `isinstance` do not work."""
    return cast("T", _Proxy(make))


def pattern(text: str, flags: int = 0) -> re.Pattern[str]:
    """Compiled on first use. For patterns with long lists of words or wide ranges of letters."""
    return cast("re.Pattern[str]", _Proxy(partial(re.compile, text, flags), pattern=text))


def attributes(package: str, names: Mapping[str, Collection[str]]) -> Callable[[str], object]:
    """A `__getattr__` for a package, which imports its modules' `names` on first use."""

    def get(name: str) -> object:
        for module in (module for module in names if name in names[module]):
            value = getattr(import_module(f"{package}.{module}"), name)
            setattr(sys.modules[package], name, value)
            return value
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return get
