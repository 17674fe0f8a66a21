"""Finds a source by its name or its file."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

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


class _Index(NamedTuple):
    """Where each source was defined when the files had these times and sizes."""

    stamps: list[tuple[int, int] | None]
    paths: dict[str, list[Path]]


class Catalog:
    """The built-in sources, and the files that the settings list. A file overrides a built-in.

    Each call reads the definitions anew. Only the file that has each name is remembered, so that
    looking up one source does not read all of them.
    """

    def __init__(self, folder: Path = Path(), listed: Sequence[str] = ()) -> None:
        self.folder, self.listed = folder, listed
        self._paths = [folder / entry for entry in listed if is_file(entry)]
        self._names = [entry for entry in listed if not is_file(entry)]
        self._index = _Index([], {})

    def _read_files(self) -> dict[Path, Source | InvalidSource]:
        index = _Index([*map(_stamp, self._paths)], {})
        found = {path: _try_load(path) for path in self._paths}
        for path, source in found.items():
            index.paths.setdefault(source.name, []).append(path)
        self._index = index
        return found

    def _from_files(self) -> dict[str, Source | InvalidSource]:
        return {source.name: source for source in self._read_files().values()}

    def _files_named(self, name: str) -> dict[Path, Source | InvalidSource]:
        index = self._index
        found = {path: _try_load(path) for path in index.paths.get(name, ())}
        if found and all(source.name == name for source in found.values()):
            return found
        if not found and index.stamps == [*map(_stamp, self._paths)]:
            return {}
        return {path: source for path, source in self._read_files().items() if source.name == name}

    def all(self) -> list[Source]:
        own = self._from_files()
        others = (source for source in built_in() if source.name not in own)
        return [*map(_require_valid, own.values()), *others]

    def entries(self) -> list[Source | InvalidSource]:
        """The configured sources. An invalid one is returned as such, and raises nothing."""
        files = self._read_files()
        return [files[self.folder / e] if is_file(e) else self._try_find(e) for e in self.listed]

    def error_of(self, name: str) -> str | None:
        """Why a configured source is invalid, if it is."""
        names = (entry for entry in self._names if _safe_name(entry) == name)
        entries = [*self._files_named(name).values(), *map(self._try_find, names)]
        invalid = (entry for entry in entries if isinstance(entry, InvalidSource))
        return next((str(entry.error) for entry in invalid), None)

    def _try_find(self, name: str) -> Source | InvalidSource:
        try:
            return self.find(name)
        except UsageError as error:
            return _invalid_source(name, error)

    def configured(self) -> list[Source]:
        """The configured sources. Raises UsageError if one is invalid."""
        return list(map(_require_valid, self.entries()))

    def known(self, names: Iterable[str]) -> dict[str, Source]:
        """The definitions with these names. Unknown names and invalid files are skipped."""
        own, paths = self._from_files(), _built_in_paths()
        found = (own.get(name) or (name in paths and load(paths[name])) for name in names)
        return {source.name: source for source in found if isinstance(source, Source)}

    def definition_of(self, name: str) -> tuple[Source | None, Path | None]:
        """A source if it is known and valid, and its configured file even if that is invalid."""
        if files := self._files_named(name):
            path, source = files.popitem()
            return source if isinstance(source, Source) else None, path.absolute()
        return self.get(name) if name in _built_in_paths() else None, None

    def get(self, source: str) -> Source | None:
        """The source with this name or in this file. None for an unknown name."""
        if is_file(source):
            return load(Path(source))
        if own := self._files_named(source):
            return _require_valid(own.popitem()[1])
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


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


def _try_load(path: Path) -> Source | InvalidSource:
    try:
        return load(path)
    except UsageError as error:
        with suppress(UsageError, KeyError):
            return _invalid_source(str(toml.read(path)["name"]), error)
        return _invalid_source(path.stem, error)


def _invalid_source(name: str, error: UsageError) -> InvalidSource:
    return InvalidSource(_safe_name(name), error)


def _safe_name(name: str) -> str:
    """A name is used in the store's paths and may itself be invalid."""
    return re.sub(r"[^\w-]+", "-", name.lower())[:64] or "-"


def _require_valid(source: Source | InvalidSource) -> Source:
    if isinstance(source, InvalidSource):
        raise source.error
    return source


def _built_in_paths() -> dict[str, Path]:
    return {path.stem: path for path in _BUILT_IN_FOLDER.glob("*.toml")}
