"""Builds a regular expression from example URLs. An "address" here is a path with its query."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence

_SEPARATOR = re.compile(r"([/?&=])")
_TOKEN = re.compile(r"(?:%[0-9A-Fa-f]{2})+|\d+|.")
_EXTENSION = re.compile(r"\.[A-Za-z]\w{1,4}$")
_SEGMENT_CHAR = "[^/?&]"


def url_family(address: str) -> Hashable:
    """A key shared by addresses that differ only in numbers, query values or the last segment."""
    path, _, query = address.partition("?")
    folder, _, last = path.rstrip("/").rpartition("/")
    names = tuple(pair.partition("=")[0] for pair in query.split("&") if pair)
    leaf = (
        _as_pattern(last)
        if names or re.search(r"\d", re.sub("%..", "", last))
        else _extension(last)
    )
    return _as_pattern(folder), leaf, names, path.endswith("/")


def pattern_for(wanted: Iterable[str], unwanted: Collection[str] = ()) -> str:
    """A pattern that matches `wanted` and similar addresses, but none of `unwanted`."""
    patterns = [
        pattern
        for group in _group_by(sorted(set(wanted)), _structure_key)
        for pattern in _alternatives(group, unwanted)
    ]
    return f"^{patterns[0]}$" if len(patterns) == 1 else f"^(?:{'|'.join(patterns)})$"


def _alternatives(group: Sequence[str], unwanted: Collection[str]) -> list[str]:
    """The most general patterns for `group` that match none of `unwanted`."""
    loose = _merge_paths(group, _as_pattern)
    if not (false_matches := [address for address in unwanted if re.fullmatch(loose, address)]):
        return [loose]
    tight = _merge_paths(group, _escape)
    if not any(re.fullmatch(tight, address) for address in false_matches):
        return [tight]
    if 1 < len(families := _group_by(group, url_family)) < len(group):
        return [
            pattern for similar in families for pattern in _alternatives(similar, false_matches)
        ]
    # Exclude only the known pages. A new page is then read, or fails visibly, and is never skipped.
    return [f"(?!(?:{'|'.join(map(_escape, sorted(false_matches)))})$){loose}"]


def _merge_paths(group: Sequence[str], constant: Callable[[str], str]) -> str:
    """One pattern for the group. `constant` gives the pattern for a part that all have."""
    columns = zip(*map(_SEPARATOR.split, group), strict=True)
    return "".join(
        constant(parts[0]) if len(set(parts)) == 1 else _varying_part_pattern(parts)
        for parts in columns
    )


def _varying_part_pattern(parts: Sequence[str]) -> str:
    if len(shapes := set(map(_as_pattern, parts))) == 1:
        return shapes.pop()
    stems = {re.sub(r"(?<=[_-]).*|^[^_-]*$", "", part) for part in parts}
    stem = stems.pop() if len(stems) == 1 and len(parts) > 2 else ""
    extensions = set(map(_extension, parts))
    extension = extensions.pop() if len(extensions) == 1 else ""
    return _as_pattern(stem) + _SEGMENT_CHAR + ("+" if all(parts) else "*") + _escape(extension)


def _as_pattern(text: str) -> str:
    """A pattern for this text with any numbers in place of its own."""
    return "".join(r"\d+" if p.isdecimal() else _escape(p) for p in _TOKEN.findall(text))


def _escape(text: str) -> str:
    return re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", text)


def _extension(text: str) -> str:
    return found[0] if (found := _EXTENSION.search(text)) else ""


def _structure_key(address: str) -> Hashable:
    """A key shared by addresses that can be compared part by part."""
    path, _, query = address.partition("?")
    names = tuple(re.findall(r"([^&=]*)=", query))
    return tuple(_SEPARATOR.findall(address)), names, _extension(path), path.endswith("/")


def _group_by(addresses: Iterable[str], key: Callable[[str], Hashable]) -> list[list[str]]:
    groups: defaultdict[Hashable, list[str]] = defaultdict(list)
    for address in addresses:
        groups[key(address)].append(address)
    return list(groups.values())
