"""Writes a definition or a layout as TOML with comments. A site's text never becomes syntax."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel
from tomlkit.items import AoT, Item, Table

from marketday.errors import UsageError
from marketday.extract.layout import Column, Layout, Pick
from marketday.infer_source import output_files
from marketday.option_names import option
from marketday.sources import Source, catalog

_COMMENT_WIDTH = 98
_MAX_INLINE_WIDTH = 80
_LAYOUT_SECTIONS = ("table", "columns", "values", "more")
_SECTIONS = (
    *("calendar", "tls", "each", "steps", "request", "dates", "follow", "documents", "paging"),
    *_LAYOUT_SECTIONS,
    "earlier",
)
_SURROGATE = re.compile(r"[\ud800-\udfff]")

_Parent = Table | tomlkit.TOMLDocument


def as_toml(source: Source, heading: str, comments: Mapping[str, str]) -> str:
    """`comments` are by dotted key, such as "paging.total". Each is written above its key."""
    data: dict[str, Any] = {"name": source.name} | written_keys(source)
    data["timezone"] = source.timezone  # written even if it is the default, as it is a guess
    for layout in data.get("earlier", ()):
        layout["until"] = date.fromisoformat(layout["until"])
    return keys_as_toml(data, heading, comments)


def keys_as_toml(keys: Mapping[str, Any], heading: str, comments: Mapping[str, str]) -> str:
    """Like `as_toml`, for the `written_keys` of a source or a layout."""
    document = tomlkit.document()
    _add_comment(document, heading)
    if keys.keys() - _SECTIONS:
        document.add(tomlkit.nl())
    _add_sections(document, keys, "", comments)
    return _escape_unprintable(document.as_string())


def written_keys(layout: Layout) -> dict[str, Any]:
    """The keys as a person would write them: no defaults, and columns and picks in short form."""
    dumped = layout.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    keys: dict[str, Any] = _shortened(layout, dumped)
    return keys


def differences(old: Source, new: Source) -> Iterator[str]:
    """One line for each key of the paging and the layout that has changed."""
    before, after = _compared_sections(old), _compared_sections(new)
    for name in before | after:
        sections = before.get(name, {}), after.get(name, {})
        for key in sections[0] | sections[1]:
            was, now = (
                _inline(section[key]).as_string() if key in section else "not given"
                for section in sections
            )
            if was != now:
                yield _escape_unprintable(f"{name}.{key}: {was} → {now}")


def check_destination(path: Path, *, force: bool) -> None:
    """Call this before the first request, so that a wrong file name is reported at once."""
    if not catalog.is_file(path.name):
        raise UsageError(
            f'{option("write")}: "{path}" must end in .toml, so that other commands recognise it.'
        )
    output_files.check_new(path, "write", force=force)


def source_name(path: Path | None) -> str:
    """A valid source name, made from the file's name."""
    stem = path.stem.lower() if path else ""
    return re.sub(r"[^\w-]+", "-", stem).strip("-_")[:64] or "inspected"


def save(path: Path, definition: str) -> None:
    # Leave out a name that equals the file's, so that a copy of the file is a separate source.
    default_name = f'name = "{path.stem.lower()}"\n'
    output_files.save(path, definition.replace(f"\n{default_name}", "\n", 1))


def _compared_sections(source: Source) -> dict[str, Any]:
    keys = written_keys(source)
    sections = {name: keys.get(name, {}) for name in ("paging", *_LAYOUT_SECTIONS)}
    for number, part in enumerate(sections.pop("more")):
        sections |= {f"more.{number}.{name}": section for name, section in part.items()}
    return sections


def _add_sections(
    parent: _Parent, keys: Mapping[str, Any], prefix: str, comments: Mapping[str, str]
) -> None:
    """Add a source, or a layout in it: first its plain keys, then its sections."""
    _add_keys(parent, {k: v for k, v in keys.items() if k not in _SECTIONS}, prefix, comments)
    # An empty section is written too: `[calendar]` alone means that the market opens every day.
    for name in (name for name in _SECTIONS if name in keys):
        path = prefix + name
        if name in ("more", "earlier"):
            parts = enumerate(keys[name])
            parent[name] = AoT([_layout(f"{path}.{n}", part, comments) for n, part in parts])
        elif isinstance(keys[name], list):
            parent[name] = [_section(path, values, comments) for values in keys[name]]
        else:
            parent[name] = _section(path, keys[name], comments)


def _layout(path: str, keys: Mapping[str, Any], comments: Mapping[str, str]) -> Table:
    table = tomlkit.table(is_super_table=False)
    _add_comment(table, comments.get(path, ""))
    _add_sections(table, keys, f"{path}.", comments)
    return table


def _section(path: str, values: Mapping[str, Any], comments: Mapping[str, str]) -> Table:
    table = tomlkit.table(is_super_table=False)
    _add_comment(table, comments.get(path, ""))
    nested = [key for key in values if _needs_section(f"{path}.{key}", values[key], comments)]
    _add_keys(table, {k: v for k, v in values.items() if k not in nested}, f"{path}.", comments)
    for key in nested:
        table[key] = _section(f"{path}.{key}", values[key], comments)
    return table


def _needs_section(path: str, value: object, comments: Mapping[str, str]) -> bool:
    """Whether keys under [table], such as `across`, are too long for a line, or have comments."""
    if not isinstance(value, dict) or "table" not in path.split(".")[:-1]:
        return False
    is_long = len(_inline(value).as_string()) > _MAX_INLINE_WIDTH
    return is_long or any(key.startswith(f"{path}.") for key in comments)


def _add_keys(
    parent: _Parent, values: Mapping[str, object], prefix: str, comments: Mapping[str, str]
) -> None:
    for key, value in values.items():
        _add_comment(parent, comments.get(prefix + key, ""))
        parent.add(key, _inline(value))


def _add_comment(parent: _Parent, text: str) -> None:
    """A comment has no escapes, so line breaks and other unprintable characters become spaces."""
    text = "".join(char if char.isprintable() else " " for char in text)
    for line in textwrap.wrap(text, _COMMENT_WIDTH, break_long_words=False, break_on_hyphens=False):
        parent.add(tomlkit.comment(line))


def _shortened(value: object, dumped: Any) -> Any:
    """`dumped`, the plain form of `value`, with each column and pick in it in its short form."""
    match value:
        case Column() | Pick():
            return _short_form(dumped)
        case BaseModel():
            names = {field.alias or name: name for name, field in type(value).model_fields.items()}
            return {key: _shortened(getattr(value, names[key]), dumped[key]) for key in dumped}
        case dict():
            return {key: _shortened(value.get(key), dumped[key]) for key in dumped}
        case tuple() | list():
            return [*map(_shortened, value, dumped)]
    return dumped


def _short_form(value: object) -> object:
    """A column or a pick as a person would write it: "均价", not { header = ["均价"] }."""
    match value:
        case {"header": [str(header)], **rest}:
            return {"header": header, **rest} if rest else header
        case {"header": list(only), **rest} | {"number": only, **rest} | {"text": only, **rest}:
            return value if rest else only
        case {"join": list(parts), **rest}:
            return {"join": [*map(_short_form, parts)], **rest}
    return value


def _inline(value: Any) -> Item:
    """A value on one line. Patterns and selectors are easier to edit as 'literal strings'."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    if isinstance(value, str) and re.search(r'[\\"]', value):
        return tomlkit.string(value, literal="'" not in value and value.isprintable())
    item: Item = tomlkit.item(value)
    return item


def _escape_unprintable(text: str) -> str:
    """tomlkit escapes only ASCII control characters. Make the others in its strings visible too.

    A lone surrogate, which a JSON response can contain, is not allowed in TOML: it becomes U+FFFD.
    """
    return "".join(
        char if char.isprintable() or char == "\n" else rf"\U{ord(char):08X}"
        for char in _SURROGATE.sub("\ufffd", text)
    )
