"""A definition as commented TOML. Whatever a site wrote stays text in it."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path

from marketday.errors import MarketdayError, UsageError
from marketday.sources import Source, catalog

_WIDTH = 100
_LAYOUT = ("table", "columns", "values")
_SECTIONS = ("calendar", "each", "steps", "request", "dates", "follow", "paging", *_LAYOUT)


def as_toml(source: Source, heading: str, comments: Mapping[str, str]) -> str:
    """`comments` are by dotted key, such as "paging.total". Each stands above its key."""
    data = source.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    data["timezone"], earlier = source.timezone, data.pop("earlier", [])
    top = {k: v for k, v in data.items() if k not in _SECTIONS}
    lines = [*_comment(heading), "", *_keys(top, "", comments)]
    for name in _SECTIONS:
        section = data.get(name) or []
        header = f"[[{name}]]" if isinstance(section, list) else f"[{name}]"
        for table in section if isinstance(section, list) else [section]:
            lines += ["", *_comment(comments.get(name, "")), header]
            lines += _keys(table, f"{name}.", comments)
    for layout in earlier:
        lines += ["", "[[earlier]]", f"until = {layout['until']}"]
        for name in filter(layout.get, _LAYOUT):
            lines += [f"[earlier.{name}]", *_keys(layout[name], f"{name}.", {})]
    return "\n".join([*lines, ""])


def differences(old: Source, new: Source) -> Iterator[str]:
    """Each key of the paging and the layout that has changed, as it would be written."""
    before, after = (
        s.model_dump(mode="json", by_alias=True, exclude_defaults=True) for s in (old, new)
    )
    for name in ("paging", *_LAYOUT):
        was, now = before.get(name, {}), after.get(name, {})
        for key in was | now:
            texts = [
                _value(_short(side[key])) if key in side else "not given" for side in (was, now)
            ]
            if texts[0] != texts[1]:
                yield f"{name}.{key}: {texts[0]} → {texts[1]}"


def _keys(table: Mapping[str, object], prefix: str, comments: Mapping[str, str]) -> Iterator[str]:
    for key, value in table.items():
        yield from _comment(comments.get(prefix + key, ""))
        is_layout = prefix in ("table.", "columns.", "values.")
        yield f"{_key(key)} = {_value(_short(value) if is_layout else value)}"


def _short(value: object) -> object:
    """A column or a pick in the form that a person would write."""
    match value:
        case {"header": [str(header)], **rest}:
            return {"header": header, **rest} if rest else header
        case {"header": list(only), **rest} | {"number": only, **rest} | {"text": only, **rest}:
            return value if rest else only
        case {"join": list(parts), **rest}:
            return {"join": [*map(_short, parts)], **rest}
    return value


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_key(k)} = {_value(v)}' for k, v in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return _string(value) if isinstance(value, str) else json.dumps(value)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _string(key)


def _string(text: str) -> str:
    if re.search(r'[\\"]', text) and "'" not in text and text.isprintable():
        return f"'{text}'"
    escaped = text.replace("\\", r"\\").replace('"', r"\"")
    return '"' + "".join(c if c.isprintable() else rf"\U{ord(c):08X}" for c in escaped) + '"'


def _comment(text: str) -> list[str]:
    text = "".join(char if char.isprintable() else " " for char in text)
    lines = textwrap.wrap(text, _WIDTH - 2, break_long_words=False, break_on_hyphens=False)
    return [f"# {line}" for line in lines]


def check(path: Path, *, force: bool) -> None:
    """Before the site is asked for anything."""
    if not catalog.is_file(path.name):
        raise UsageError(f'--write: end "{path}" with .toml, by which `crawl` knows a definition.')
    if path.exists() and not force:
        raise UsageError(f"{path} exists. Give --write another name, or --force to replace it.")


def source_name(path: Path | None) -> str:
    stem = path.stem.lower() if path else ""
    return re.sub(r"[^\w-]+", "-", stem).strip("-_")[:64] or "inspected"


def save(path: Path, definition: str) -> None:
    # Without a name of its own, a copy of the file becomes a source of its own.
    own_name = f'name = "{path.stem.lower()}"\n'
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(definition.replace(f"\n{own_name}", "\n", 1), encoding="utf-8")
    except OSError as error:
        raise MarketdayError(f"{path} cannot be written: {error.strerror}.") from None
