"""Finds a source by its name or its file."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from marketday.config import toml
from marketday.errors import UsageError, suggestion
from marketday.sources.definition import Source

_BUILT_IN = Path(__file__).with_name("builtin")


def load(path: Path) -> Source:
    """Read a definition. Its name is its file's, unless it gives one."""
    return toml.validate(Source, {"name": path.stem.lower()} | toml.read(path), path)


def built_in() -> list[Source]:
    return [load(path) for _, path in sorted(_shipped().items())]


@dataclass(frozen=True, slots=True)
class InvalidSource:
    """A configured source that cannot be crawled until its user mends something."""

    name: str
    error: UsageError


@dataclass(frozen=True, slots=True)
class Catalog:
    """The built-in sources, and over them the files that the settings in `folder` list."""

    folder: Path = Path()
    listed: Sequence[str] = ()

    def own(self) -> dict[str, Source | InvalidSource]:
        sources = (_attempt(self.folder / entry) for entry in self.listed if is_file(entry))
        return {source.name: source for source in sources}

    def all(self) -> list[Source]:
        own = self.own()
        others = (source for source in built_in() if source.name not in own)
        return [*map(_sound, own.values()), *others]

    def entries(self) -> list[Source | InvalidSource]:
        """The configured sources. A mistake in one does not keep the others from being read."""
        found: list[Source | InvalidSource] = []
        for entry in self.listed:
            try:
                found.append(_attempt(self.folder / entry) if is_file(entry) else self.find(entry))
            except UsageError as error:
                found.append(_broken(entry, error))
        return found

    def configured(self) -> list[Source]:
        return list(map(_sound, self.entries()))

    def known(self, names: Iterable[str]) -> dict[str, Source]:
        """The sound definitions that there are of these names."""
        own, shipped = self.own(), _shipped()
        found = (own.get(name) or (name in shipped and load(shipped[name])) for name in names)
        return {source.name: source for source in found if isinstance(source, Source)}

    def get(self, source: str) -> Source | None:
        if is_file(source):
            return load(Path(source))
        own, shipped = self.own().get(source), _shipped().get(source)
        return _sound(own) if own else load(shipped) if shipped else None

    def find(self, source: str) -> Source:
        if found := self.get(source):
            return found
        raise UsageError(
            f'There is no source "{source}". {suggestion(source, [*self.own(), *_shipped()])} '
            "`marketday sources` lists them; a definition of your own is named by its .toml file."
        )


def name_of(source: str) -> str:
    """The name under which a source, given by name or by file, is stored."""
    return load(Path(source)).name if is_file(source) else source


def is_file(source: str) -> bool:
    return source.lower().endswith(".toml")


def _attempt(path: Path) -> Source | InvalidSource:
    try:
        return load(path)
    except UsageError as error:
        with suppress(UsageError, KeyError):
            return _broken(str(toml.read(path)["name"]), error)
        return _broken(path.stem, error)


def _broken(name: str, error: UsageError) -> InvalidSource:
    """Its name goes into the store's paths, and may be the very thing that is wrong."""
    return InvalidSource(re.sub(r"[^\w-]+", "-", name.lower())[:64] or "-", error)


def _sound(source: Source | InvalidSource) -> Source:
    if isinstance(source, InvalidSource):
        raise source.error
    return source


def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in _BUILT_IN.glob("*.toml")}
