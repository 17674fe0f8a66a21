"""Cleans proven days, and writes uncommitted files for those that differ from the store."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

import polars as pl

from marketday.clean import Vocabulary
from marketday.errors import PageError
from marketday.ingest.page_cache import PageCache
from marketday.ingest.slices import Slice, clean_slices, in_batches
from marketday.prove import Proven
from marketday.schema import ROW, in_groups
from marketday.sources import Source
from marketday.store import UNREADABLE, DataFile, DayVersion, Draft, RejectedRow, Store
from marketday.store.digest import day_digest, lines_by

_TOLERATED_REJECTS = 2
_TEXT_AS_READ = ("market", "product", "category", "spec", "origin", "unit", "extra")
"""Columns that do not depend on the vocabulary."""


PriceCounts = tuple[int, int, int]
"""How many of a day's rows have a low, an average and a high price."""


@dataclass(slots=True)
class Staged:
    drafts: list[Draft] = field(default_factory=list)
    """The days that are new or changed."""
    prices: dict[date, PriceCounts] = field(default_factory=dict)
    """For each of those days."""
    files: list[DataFile] = field(default_factory=list)
    refused: dict[date, str] = field(default_factory=dict)
    """The days that must not be published, and why."""
    guessed_codecs: dict[str, str] = field(default_factory=dict)
    """The encodings that had to be detected, by archive record."""


@dataclass
class Stager:
    store: Store
    source: str
    vocabulary: Vocabulary
    cache: PageCache
    definition: Source | None
    batch_rows: int = 7_500
    """A batch is committed as soon as it has this many rows."""
    rewrites_unchanged: bool = False
    """Stage days that equal the stored ones too, to replace damaged files."""
    file_rows: int | None = None
    """The most rows of several days that are written as one file, if not the usual number."""

    kind: ClassVar[str] = "prices"

    def trim(self, files: Sequence[DataFile], days: frozenset[date]) -> list[list[DataFile]]:
        return self.store.trim(files, days)

    def draft(
        self,
        day: date,
        rows: int,
        rejected: tuple[RejectedRow, ...],
        digest: str,
        proven: Proven,
        before: Draft | None,
    ) -> Draft:
        closed = self.definition and self.definition.is_closed(day, proven.at)
        # A withdrawal is always final, and a pinned reading is older than the one that was final.
        stays_final = before and before.final and not (before.withdrawn or proven.pinned)
        final = bool(proven.final or closed or stays_final)
        return Draft(
            day, rows, rejected, digest, proven.proof, final, proven.at, pinned=proven.pinned
        )

    def stage(self, batch: Sequence[Proven], stored: Mapping[date, DayVersion]) -> Staged:
        """No day may be in more than one of the batch's findings."""
        staged = Staged()
        found = {day: proven for proven in batch for day in proven.days}
        rejects: dict[date, list[RejectedRow]] = defaultdict(list)
        frames = self._rows(batch, rejects, staged)
        groups = in_groups({day: found[day].days[day] for day in found}, self.file_rows)
        for days, rows in _grouped_by_day(frames, groups):
            lines, changed = lines_by(rows, "date"), []
            for day in days:
                proven, before = found[day], stored.get(day)
                count, text = lines.get((day,), (0, ""))
                digest = day_digest(text, (row.cells for row in rejects[day]))
                draft = self.draft(day, count, tuple(rejects[day]), digest, proven, before)
                if reason := _refusal_reason(draft, proven.days[day]):
                    staged.refused.setdefault(day, reason)
                elif self._is_misread(draft, before, rows, staged.guessed_codecs):
                    staged.refused[day] = "its file now gives other names than the stored ones"
                elif draft.differs_from(before) or self.rewrites_unchanged:
                    staged.drafts.append(draft)
                    changed.append(day)
            new_rows = rows.filter(pl.col("date").is_in(changed))
            staged.prices |= dict.fromkeys(changed, (0, 0, 0)) | count_prices(new_rows)
            if len(new_rows):
                staged.files.append(self.store.stage(self.source, new_rows))
        return staged

    def _rows(
        self, batch: Sequence[Proven], rejects: dict[date, list[RejectedRow]], staged: Staged
    ) -> Iterator[pl.DataFrame]:
        """The batch's cleaned rows. What cannot be read is added to `rejects` or `staged`."""
        for slices in in_batches(self.slices(batch, staged.refused)):
            for part in slices:
                if codec := part.page.cells.guessed_codec:
                    staged.guessed_codecs[part.record] = codec
            rows, rejected = clean_slices(slices, self.source, self.vocabulary)
            for day, *row in rejected.select("date", "reason", "cells", "page").rows():
                rejects[day].append(RejectedRow(*row))
            yield rows

    def _is_misread(
        self, draft: Draft, before: Draft | None, rows: pl.DataFrame, guessed: Collection[str]
    ) -> bool:
        """Whether an imported file's guessed encoding gives text that the stored day lacks.

        A crawled page is not checked, because a new page or definition may change the text.
        """
        if self.definition or not guessed:
            return False
        if not before or before.withdrawn or before.digest == draft.digest:
            return False
        day = draft.date
        if (new := rows.filter(pl.col("page").is_in([*guessed]), date=day)).is_empty():
            return False
        try:
            old = self.store.snapshot().scan(self.source, day, day).collect()
        except (FileNotFoundError, *UNREADABLE):
            return True  # with a damaged file, only an equal digest can confirm the text
        return not set(new.select(_TEXT_AS_READ).rows()) <= set(old.select(_TEXT_AS_READ).rows())

    def slices(self, batch: Sequence[Proven], refused: dict[date, str]) -> Iterator[Slice]:
        for proven in batch:
            try:
                yield from self.cache.slices(proven.spans, proven.days)
            except PageError as error:
                refused |= dict.fromkeys(proven.days, f"an archived page {error.in_full()}")


def count_prices(rows: pl.DataFrame) -> dict[date, PriceCounts]:
    counts = rows.group_by("date").agg(pl.col("low", "avg", "high").count())
    return {day: (low, avg, high) for day, low, avg, high in counts.rows()}


def _grouped_by_day(
    frames: Iterable[pl.DataFrame], groups: Sequence[list[date]]
) -> Iterator[tuple[list[date], pl.DataFrame]]:
    """Regroup rows by day, on disk if they are too many for memory."""
    frames = chain([pl.DataFrame(schema=ROW)], frames)
    if len(groups) == 1:
        yield groups[0], pl.concat(frames)
        return
    with TemporaryDirectory(prefix="marketday-") as folder:
        paths = []
        for number, frame in enumerate(frames):
            paths.append(Path(folder, f"{number}.parquet"))
            frame.write_parquet(paths[-1])
        for days in groups:
            within = pl.col("date").is_between(days[0], days[-1])
            yield days, pl.scan_parquet(paths, glob=False).filter(within).collect()


def _refusal_reason(draft: Draft, proven_rows: int) -> str | None:
    if draft.listed != proven_rows:
        return f"its archived pages now give {draft.listed:,} rows, and {proven_rows:,} were proven"
    if len(draft.rejected) > max(draft.rows, _TOLERATED_REJECTS):
        example = draft.rejected[0].reason
        return f"most of its rows cannot be read, so the layout may have changed: {example}"
    return None
