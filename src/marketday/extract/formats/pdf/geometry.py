"""What is on a page. Lengths are in points, and y grows downwards, in reading direction."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

FAR = 1e9
"""A coordinate beyond any page."""

T = TypeVar("T")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def mirrored(self) -> "Box":
        return Box(-self.right, self.top, -self.left, self.bottom)

    def holds(self, other: "Box") -> bool:
        """Whether the centre of `other` is inside."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom

    def x_overlap(self, other: "Box") -> float:
        """The width that both share. If negative, the distance between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def clipped(self, clip: "Box") -> "Box | None":
        left, top = max(self.left, clip.left), max(self.top, clip.top)
        right, bottom = min(self.right, clip.right), min(self.bottom, clip.bottom)
        return Box(left, top, right, bottom) if left <= right and top <= bottom else None


@dataclass(frozen=True, slots=True, eq=False)
class Text:
    """A word, or a phrase: words on one line with no more than a space between them."""

    text: str
    box: Box
    size: float
    """The font's size, which is the unit "em"."""
    is_bold: bool = False
    before_space: bool = False
    """A space character follows it in the file."""
    words: tuple["Text", ...] = ()
    """The parts of a phrase, from left to right."""


class Shade(NamedTuple):
    """A filled rectangle."""

    box: Box
    colour: tuple[int, ...]


@dataclass(frozen=True)
class Page:
    number: int
    words: list[Text]
    strokes: list[Box]
    """Thin shapes: lines, and the dots and dashes of lines."""
    shades: list[Shade]
    is_image: bool
    """One image covers most of the page."""
    is_ocr: bool
    """The words are the invisible text that OCR put over a scan."""
    is_mirrored: bool = False
    """Its script runs from right to left, so x is negated."""


def bounds(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def runs(items: Iterable[T], continues: Callable[[list[T], T], bool]) -> list[list[T]]:
    """Cuts a sequence before each item that does not continue the run before it."""
    found: list[list[T]] = []
    for item in items:
        if found and continues(found[-1], item):
            found[-1].append(item)
        else:
            found.append([item])
    return found


def clusters(items: Iterable[T], key: Callable[[T], float], distance: float) -> list[list[T]]:
    """Groups the items whose keys are within `distance` of the next one."""
    return runs(sorted(items, key=key), lambda run, item: key(item) - key(run[-1]) <= distance)
