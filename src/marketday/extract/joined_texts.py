"""A column of cells as one string: a sixth of the memory, and quick to send to another process."""

from collections.abc import Iterator, Sequence
from typing import overload

_SEPARATOR = "\x1f"
_MAX_TEXTS = 2_000
"""Each access splits the whole string, so a long column is not joined."""


class JoinedTexts(Sequence[str]):
    __slots__ = ("_count", "_text")

    def __init__(self, text: str, count: int) -> None:
        self._text, self._count = text, count

    def __reduce__(self) -> tuple[type["JoinedTexts"], tuple[str, int]]:
        return JoinedTexts, (self._text, self._count)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return iter(self._text.split(_SEPARATOR))

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        return self._text.split(_SEPARATOR)[index]


def joined(texts: Sequence[str]) -> Sequence[str]:
    """The same texts, joined if that is safe."""
    if len(texts) > _MAX_TEXTS:
        return texts
    text = _SEPARATOR.join(texts)
    return JoinedTexts(text, len(texts)) if text.count(_SEPARATOR) == len(texts) - 1 else texts
