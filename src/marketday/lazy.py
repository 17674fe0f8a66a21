"""Work that is put off until it is needed, so that commands and workers start quickly."""

import re
from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from typing import cast


class _Pattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        value = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return value


def pattern(text: str, flags: int = 0) -> re.Pattern[str]:
    """Compiled on first use. For patterns that are built from long lists of words."""
    return cast("re.Pattern[str]", _Pattern(text, flags))


def attributes(package: str, names: Mapping[str, Collection[str]]) -> Callable[[str], object]:
    """A `__getattr__` for a package, which imports its modules' `names` on first use."""

    def get(name: str) -> object:
        for module in (module for module in names if name in names[module]):
            return getattr(import_module(f"{package}.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return get
