"""Writes a definition as TOML with comments. Text from a site can never become TOML syntax."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Item, Table

from marketday.errors import MarketdayError, UsageError
from marketday.option_names import option
from marketday.sources import Source, catalog

_COMMENT_WIDTH = 98
_LAYOUT_SECTIONS = ("table", "columns", "values")
_SECTIONS = ("calendar", "each", "steps", "request", "dates", "follow", "paging", *_LAYOUT_SECTIONS)
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def as_toml(source: Source, heading: str, comments: Mapping[str, str]) -> str:
    """`comments` are by dotted key, such as "paging.total". Each is written above its key."""
    data = _non_default_values(source)
    data["timezone"] = source.timezone  # written even if it is the default, as it is a guess
    earlier = data.pop("earlier", [])
    document = tomlkit.document()
    _add_comment(document, heading)
    document.add(tomlkit.nl())
    _add_keys(document, {k: v for k, v in data.items() if k not in _SECTIONS}, "", comments)
    # An empty section is written too: `[calendar]` alone means that the market opens every day.
    for name in (name for name in _SECTIONS if name in data):
        if isinstance(data[name], list):
            document[name] = [_section(name, values, comments) for values in data[name]]
        else:
            document[name] = _section(name, data[name], comments)
    if earlier:
        document["earlier"] = [_earlier_section(layout) for layout in earlier]
    return _escape_unprintable(document.as_string())


def differences(old: Source, new: Source) -> Iterator[str]:
    """One line for each key of the paging and the layout that has changed."""
    before, after = _non_default_values(old), _non_default_values(new)
    for name in ("paging", *_LAYOUT_SECTIONS):
        sections = before.get(name, {}), after.get(name, {})
        for key in sections[0] | sections[1]:
            was, now = (
                _inline(_short_form(section[key])).as_string() if key in section else "not given"
                for section in sections
            )
            if was != now:
                yield _escape_unprintable(f"{name}.{key}: {was} → {now}")


def check_destination(path: Path, *, force: bool) -> None:
    """Call this before the first request, so that a wrong file name is reported at once."""
    if not catalog.is_file(path.name):
        raise UsageError(
            f'{option("write")}: "{path}" must end in .toml, so that `crawl` recognises it.'
        )
    if path.exists() and not force:
        raise UsageError(
            f"{path} already exists. Give {option('write')} another name, "
            f"or add {option('force', True)} to replace the file."
        )


def source_name(path: Path | None) -> str:
    """A valid source name, made from the file's name."""
    stem = path.stem.lower() if path else ""
    return re.sub(r"[^\w-]+", "-", stem).strip("-_")[:64] or "inspected"


def save(path: Path, definition: str) -> None:
    # Leave out a name that equals the file's, so that a copy of the file is a separate source.
    default_name = f'name = "{path.stem.lower()}"\n'
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(definition.replace(f"\n{default_name}", "\n", 1), encoding="utf-8")
    except OSError as error:
        raise MarketdayError(f"{path} cannot be written: {error.strerror}.") from None


def _non_default_values(source: Source) -> dict[str, Any]:
    return source.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def _section(name: str, values: Mapping[str, object], comments: Mapping[str, str]) -> Table:
    table = tomlkit.table()
    _add_comment(table, comments.get(name, ""))
    if name in _LAYOUT_SECTIONS:
        values = {key: _short_form(value) for key, value in values.items()}
    _add_keys(table, values, f"{name}.", comments)
    return table


def _earlier_section(layout: Mapping[str, Any]) -> Table:
    table = tomlkit.table()
    table["until"] = date.fromisoformat(layout["until"])
    for name in filter(layout.get, _LAYOUT_SECTIONS):
        table[name] = _section(name, layout[name], {})
    return table


def _add_keys(
    parent: Table | tomlkit.TOMLDocument,
    values: Mapping[str, object],
    prefix: str,
    comments: Mapping[str, str],
) -> None:
    for key, value in values.items():
        _add_comment(parent, comments.get(prefix + key, ""))
        parent.add(key, _inline(value))


def _add_comment(parent: Table | tomlkit.TOMLDocument, text: str) -> None:
    """A comment has no escapes, so line breaks and other unprintable characters become spaces."""
    text = "".join(char if char.isprintable() else " " for char in text)
    for line in textwrap.wrap(text, _COMMENT_WIDTH, break_long_words=False, break_on_hyphens=False):
        parent.add(tomlkit.comment(line))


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
