"""Finds a source by its name or its file."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from marketday.config import toml
from marketday.errors import UsageError, suggestion
from marketday.extract.layout import Layout
from marketday.option_names import option
from marketday.sources.definition import Source
from marketday.sources.info import About

_BUILT_IN_FOLDER = Path(__file__).with_name("builtin")
_LAYOUT_FOLDER = _BUILT_IN_FOLDER / "layouts"


class BuiltInLayout(Layout, About):
    """The layout of a publisher's files, for a site that has no source."""


def load(path: Path) -> Source:
    """Read a definition. The default name is the file's name."""
    keys = toml.read(path)
    if keys and keys.keys() <= Layout.model_fields.keys():
        raise UsageError(
            f"{path} is a layout, not a source: it has no [request]. To read a file with it, give "
            f"{option('layout', str(path))} to `marketday inspect` or `marketday import`."
        )
    return toml.validate(Source, {"name": path.stem.lower()} | keys, path).located_in(path.parent)


def built_in() -> list[Source]:
    return [load(path) for _, path in sorted(_built_in_paths().items())]


def built_in_layouts() -> dict[str, BuiltInLayout]:
    paths = sorted(_LAYOUT_FOLDER.glob("*.toml"))
    return {path.stem: toml.validate(BuiltInLayout, toml.read(path), path) for path in paths}


@dataclass(frozen=True, slots=True)
class InvalidSource:
    """A configured source that cannot be crawled until the user fixes `error`."""

    name: str
    error: UsageError


@dataclass(frozen=True, slots=True)
class Catalog:
    """The built-in sources, and the files that the settings list. A file overrides a built-in."""

    folder: Path = Path()
    listed: Sequence[str] = ()

    def _from_files(self) -> dict[str, Source | InvalidSource]:
        sources = (_try_load(self.folder / entry) for entry in self.listed if is_file(entry))
        return {source.name: source for source in sources}

    def all(self) -> list[Source]:
        own = self._from_files()
        others = (source for source in built_in() if source.name not in own)
        return [*map(_require_valid, own.values()), *others]

    def entries(self) -> list[Source | InvalidSource]:
        """The configured sources. An invalid one is returned as such, and raises nothing."""
        found: list[Source | InvalidSource] = []
        for entry in self.listed:
            try:
                found.append(_try_load(self.folder / entry) if is_file(entry) else self.find(entry))
            except UsageError as error:
                found.append(_invalid_source(entry, error))
        return found

    def configured(self) -> list[Source]:
        """The configured sources. Raises UsageError if one is invalid."""
        return list(map(_require_valid, self.entries()))

    def known(self, names: Iterable[str]) -> dict[str, Source]:
        """The definitions with these names. Unknown names and invalid files are skipped."""
        own, paths = self._from_files(), _built_in_paths()
        found = (own.get(name) or (name in paths and load(paths[name])) for name in names)
        return {source.name: source for source in found if isinstance(source, Source)}

    def file_of(self, name: str) -> Path | None:
        """The configured file that defines a source, even if it is invalid."""
        paths = (self.folder / entry for entry in self.listed if is_file(entry))
        return next((path.absolute() for path in paths if _try_load(path).name == name), None)

    def get(self, source: str) -> Source | None:
        """The source with this name or in this file. None for an unknown name."""
        if is_file(source):
            return load(Path(source))
        if own := self._from_files().get(source):
            return _require_valid(own)
        path = _built_in_paths().get(source)
        return load(path) if path else None

    def find(self, source: str) -> Source:
        """Like `get`, but an unknown name raises UsageError."""
        if found := self.get(source):
            return found
        if source in (layouts := built_in_layouts()):
            raise UsageError(
                f'"{source}" is a layout for files, not a source that can be crawled. Download the '
                f"files, and give {option('layout', source)} to `marketday import`."
            )
        names = [*self._from_files(), *_built_in_paths(), *layouts]
        raise UsageError(
            f'There is no source "{source}". {suggestion(source, names)} '
            "`marketday sources` lists all sources. For your own source, give its .toml file."
        )

    def find_layout(self, name: str) -> Source | BuiltInLayout:
        """Like `find`, but a built-in layout is accepted too."""
        return self.get(name) or built_in_layouts().get(name) or self.find(name)


def name_of(source: str) -> str:
    """The name under which a source, given by name or by file, is stored."""
    return load(Path(source)).name if is_file(source) else source


def is_file(source: str) -> bool:
    return source.lower().endswith(".toml")


def _try_load(path: Path) -> Source | InvalidSource:
    try:
        return load(path)
    except UsageError as error:
        with suppress(UsageError, KeyError):
            return _invalid_source(str(toml.read(path)["name"]), error)
        return _invalid_source(path.stem, error)


def _invalid_source(name: str, error: UsageError) -> InvalidSource:
    """The name is used in the store's paths and may itself be invalid, so it is sanitised."""
    return InvalidSource(re.sub(r"[^\w-]+", "-", name.lower())[:64] or "-", error)


def _require_valid(source: Source | InvalidSource) -> Source:
    if isinstance(source, InvalidSource):
        raise source.error
    return source


def _built_in_paths() -> dict[str, Path]:
    return {path.stem: path for path in _BUILT_IN_FOLDER.glob("*.toml")}
