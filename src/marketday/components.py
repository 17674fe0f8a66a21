"""Makes the objects that a folder's settings describe. Each is made, and imported, on first use."""

import os
from collections.abc import Hashable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from marketday.arguments import FileOptions, StrPath
from marketday.config import settings
from marketday.store import Store

if TYPE_CHECKING:
    from marketday.analysis.price_reader import PriceReader
    from marketday.clean import Vocabulary
    from marketday.importer.reader import FileReader
    from marketday.notify.notifier import Notifier
    from marketday.read.quotes import Overlap
    from marketday.reports.reporter import Reporter
    from marketday.search import Library
    from marketday.sources.catalog import Catalog


class Components:
    def __init__(self, folder: Path, address: StrPath | None) -> None:
        """`address` overrides the `store` setting, and is not relative to `folder`."""
        self.folder, self._address = folder, address
        self.settings = settings.load(folder)

    @cached_property
    def catalog(self) -> "Catalog":
        from marketday.sources.catalog import Catalog

        return Catalog(self.folder, self.settings.sources)

    @cached_property
    def store(self) -> Store:
        if self._address is None:
            return Store(self.settings.store, self.settings.hdfs, self.folder)
        return Store(os.fspath(self._address), self.settings.hdfs)

    @cached_property
    def overlap(self) -> "Overlap":
        from marketday.read.quotes import Overlap, final_names

        return Overlap(final_names(self.settings.markets), self.precedence)

    @cached_property
    def precedence(self) -> list[str]:
        return [source_name(source) for source in self.settings.precedence]

    @cached_property
    def library(self) -> "Library":
        from marketday import bulletins
        from marketday.search import Library

        return Library(
            self.store,
            self.settings,
            self.folder,
            self.vocabulary,
            bulletins.reword,
            bulletins.wordings(),
        )

    @cached_property
    def price_reader(self) -> "PriceReader":
        from marketday.analysis.price_reader import PriceReader

        return PriceReader(self.store, self.catalog, self.overlap, self.vocabulary)

    @cached_property
    def reporter(self) -> "Reporter":
        from marketday.reports.reporter import Reporter

        return Reporter(self.price_reader, self.settings, self.folder)

    def notifier(self) -> "Notifier":
        """It has the channels of the environment as it is now."""
        from marketday.notify.notifier import Notifier

        return Notifier(self.settings, self.folder, self.store, self.catalog, lambda: self.reporter)

    def file_reader(self, kind: str, layout: StrPath | None, options: FileOptions) -> "FileReader":
        from marketday.importer.declared_layout import DeclaredLayout
        from marketday.importer.inputs import hints
        from marketday.importer.reader import FileReader

        given, declared = hints(options, kind), None
        if layout is not None:
            declared = DeclaredLayout.load(os.fspath(layout), self.catalog, given, kind)
        return FileReader(kind, given, self.vocabulary(), declared)

    def vocabulary(self) -> "Vocabulary":
        """It is loaded again when one of its files has changed."""
        return _load_vocabulary(self._vocabulary_paths, self.vocabulary_version())

    def vocabulary_version(self) -> Hashable:
        return tuple(path.is_file() and path.stat().st_mtime_ns for path in self._vocabulary_paths)

    @property
    def _vocabulary_paths(self) -> tuple[Path, ...]:
        return tuple(self.folder / path for path in self.settings.vocabulary)


def source_name(source: StrPath) -> str:
    """The name under which a source, given by name or by file, is stored."""
    from marketday.sources.catalog import name_of

    return name_of(os.fspath(source))


@lru_cache(maxsize=4)
def _load_vocabulary(paths: tuple[Path, ...], _version: Hashable) -> "Vocabulary":
    from marketday.clean import Vocabulary

    return Vocabulary.load(paths)
