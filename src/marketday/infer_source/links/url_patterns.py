"""From the addresses that were seen, a pattern for all of their kind."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence

_SEPARATOR = re.compile(r"([/?&=])")
_PIECE = re.compile(r"(?:%[0-9A-Fa-f]{2})+|\d+|.")
_ENDING = re.compile(r"\.[A-Za-z]\w{1,4}$")
_ANY = "[^/?&]"


def family(address: str) -> Hashable:
    """The same for addresses that differ only in numbers, in values, or in their last word."""
    path, _, query = address.partition("?")
    folder, _, last = path.rstrip("/").rpartition("/")
    names = tuple(pair.partition("=")[0] for pair in query.split("&") if pair)
    leaf = _shape(last) if names or re.search(r"\d", re.sub("%..", "", last)) else _ending(last)
    return _shape(folder), leaf, names, path.endswith("/")


def cover(wanted: Iterable[str], unwanted: Collection[str] = ()) -> str:
    """A pattern that takes `wanted` and their like, and none of `unwanted`."""
    choices = [
        choice
        for group in _grouped(sorted(set(wanted)), _structure)
        for choice in _choices(group, unwanted)
    ]
    return f"^{choices[0]}$" if len(choices) == 1 else f"^(?:{'|'.join(choices)})$"


def _choices(group: Sequence[str], unwanted: Collection[str]) -> list[str]:
    loose = _merged(group, _shape)
    if not (caught := [address for address in unwanted if re.fullmatch(loose, address)]):
        return [loose]
    if not any(re.fullmatch(tight := _merged(group, _escaped), address) for address in caught):
        return [tight]
    if 1 < len(kinds := _grouped(group, family)) < len(group):
        return [choice for kind in kinds for choice in _choices(kind, caught)]
    # Leaving out what is known to be something else errs on the loud side: a new page is tried.
    return [f"(?!(?:{'|'.join(map(_escaped, sorted(caught)))})$){loose}"]


def _merged(group: Sequence[str], constant: Callable[[str], str]) -> str:
    columns = zip(*map(_SEPARATOR.split, group), strict=True)
    return "".join(
        constant(parts[0]) if len(set(parts)) == 1 else _varying(parts) for parts in columns
    )


def _varying(parts: Sequence[str]) -> str:
    if len(shapes := set(map(_shape, parts))) == 1:
        return shapes.pop()
    stems = {re.sub(r"(?<=[_-]).*|^[^_-]*$", "", part) for part in parts}
    stem = stems.pop() if len(stems) == 1 and len(parts) > 2 else ""
    endings = set(map(_ending, parts))
    ending = endings.pop() if len(endings) == 1 else ""
    return _shape(stem) + _ANY + ("+" if all(parts) else "*") + _escaped(ending)


def _shape(text: str) -> str:
    return "".join(r"\d+" if p.isdecimal() else _escaped(p) for p in _PIECE.findall(text))


def _escaped(text: str) -> str:
    return re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", text)


def _ending(text: str) -> str:
    return found[0] if (found := _ENDING.search(text)) else ""


def _structure(address: str) -> Hashable:
    path, _, query = address.partition("?")
    names = tuple(re.findall(r"([^&=]*)=", query))
    return tuple(_SEPARATOR.findall(address)), names, _ending(path), path.endswith("/")


def _grouped(addresses: Iterable[str], key: Callable[[str], Hashable]) -> list[list[str]]:
    groups: defaultdict[Hashable, list[str]] = defaultdict(list)
    for address in addresses:
        groups[key(address)].append(address)
    return list(groups.values())
