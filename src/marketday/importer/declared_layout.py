"""The layout that a user gives for files: a layout file or a source, with the options applied."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from marketday.config import template, toml
from marketday.errors import UsageError
from marketday.extract.layout import Layout, Pick, TableLayout
from marketday.fields import FieldName
from marketday.infer_layout import Hints
from marketday.option_names import option
from marketday.sources import catalog
from marketday.sources.definition import Source, layout_parts

_VALUE_OPTIONS: tuple[FieldName, ...] = ("date", "market", "currency", "unit", "product")
_TABLE_OPTIONS = ("date_format", "decimal", "encoding")

_Keys = dict[str, Any]


@dataclass(frozen=True, slots=True)
class DeclaredLayout:
    name: str
    """As the user gave it."""
    layout: Layout
    warnings: tuple[str, ...] = ()

    @classmethod
    def load(cls, name: str, sources: catalog.Catalog, hints: Hints, kind: str) -> Self:
        """Raises UsageError if the layout needs a value that `hints` does not have."""
        if hints.columns:
            raise UsageError(
                f"{option('columns')} cannot be used with {option('layout')}. "
                "Edit [columns] in the layout instead."
            )
        keys = _read_keys(name, sources, kind)
        for part in _parts(keys):
            _apply_options(part, hints)
        layout = _validate(keys, name)
        warnings = [
            *_placeholder_warnings(layout, name),
            *_fixed_date_warnings(layout, hints),
            *_option_warnings(layout, hints),
        ]
        return cls(name, _without_placeholders(layout), tuple(dict.fromkeys(warnings)))

    @property
    def location(self) -> str:
        """What names the layout from any folder."""
        return str(Path(self.name).resolve()) if catalog.is_file(self.name) else self.name

    def with_encoding(self, codec: str) -> Self:
        keys = _dump(self.layout)
        for part in _parts(keys):
            _apply_options(part, Hints(encoding=codec))
        return replace(self, layout=_validate(keys, self.name))


def _read_keys(name: str, sources: catalog.Catalog, kind: str) -> _Keys:
    if catalog.is_file(name) and "request" not in (keys := toml.read(Path(name))):
        return keys
    layout = sources.find_layout(name)
    own_kind = layout.kind if isinstance(layout, Source) else "prices"
    if own_kind != kind:
        raise UsageError(
            f"{name} is a source of {own_kind}, not of {kind}. "
            f"Use it with `marketday import` and {option('kind', own_kind)}."
        )
    return _dump(layout)


def _dump(layout: Layout) -> _Keys:
    sections = set(Layout.model_fields)
    return layout.model_dump(mode="json", by_alias=True, exclude_defaults=True, include=sections)


def _parts(keys: _Keys) -> list[_Keys]:
    """The keys for each kind of table. Anything of the wrong type is left for validation."""
    more = keys.get("more")
    parts = [keys, *more] if isinstance(more, list) else [keys]
    return [
        part
        for part in parts
        if isinstance(part, dict)
        and all(isinstance(part.setdefault(name, {}), dict) for name in ("table", "values"))
    ]


def _apply_options(part: _Keys, hints: Hints) -> None:
    for section, names in (("values", _VALUE_OPTIONS), ("table", _TABLE_OPTIONS)):
        part[section] |= {name: value for name in names if (value := getattr(hints, name))}


def _validate(keys: _Keys, name: str) -> Layout:
    """A layout may leave out the date. It then gets `{date}`, which only an option can fill."""
    try:
        return toml.validate(Layout, keys, name)
    except UsageError:
        for part in _parts(keys):
            part["values"].setdefault("date", "{date}")
        return toml.validate(Layout, keys, name)


def _placeholder_warnings(layout: Layout, name: str) -> Iterator[str]:
    """Only a crawl can fill a placeholder. Raises UsageError if an option can replace it."""
    for part in layout_parts(layout).values():
        for field, pick in part.values.items():
            if not template.placeholders(pick.text) or _is_in_table(part, field):
                continue
            if field in _VALUE_OPTIONS:
                raise UsageError(
                    f"The layout {name} does not read the {field} from the file. "
                    f"Give it with {option(field)}."
                )
            yield f"The layout takes the {field} from a request, so these rows have none."


def _without_placeholders(layout: Layout) -> Layout:
    def values(part: TableLayout) -> dict[FieldName, Pick]:
        return {f: pick for f, pick in part.values.items() if not template.placeholders(pick.text)}

    more = tuple(part.model_copy(update={"values": values(part)}) for part in layout.more)
    return layout.model_copy(update={"values": values(layout), "more": more})


def _fixed_date_warnings(layout: Layout, hints: Hints) -> Iterator[str]:
    for part in layout_parts(layout).values():
        day = part.values["date"].text if "date" in part.values else None
        if day and not hints.date and not template.placeholders(day):
            yield (
                f"The layout gives every file the date {day}. "
                f"If this file is of another day, give {option('date')}."
            )


def _option_warnings(layout: Layout, hints: Hints) -> Iterator[str]:
    for field in _VALUE_OPTIONS:
        if getattr(hints, field) and _is_in_table(layout, field):
            yield f"The table has its own {field}, so {option(field)} only fills empty cells."


def _is_in_table(part: TableLayout, field: FieldName) -> bool:
    """Whether every file that fits the layout gives the field in its table."""
    table, column = part.table, part.columns.get(field)
    elsewhere = (table.groups, table.title, table.across and table.across.field)
    in_headers = (
        field == "date" and table.across and table.across.dates and "date" not in part.values
    )
    return bool(column and not column.optional) or bool(in_headers) or field in elsewhere
