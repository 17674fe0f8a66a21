"""Manifests: immutable files that together list every version of every day of one asset.

A manifest lists the earlier manifests that it builds on, and absorbs those that are no larger than
itself. So a commit writes little, and a history of n versions takes about log n files.
"""

import gzip
import re
import secrets
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from marketday.days import Proof
from marketday.errors import StoreError
from marketday.store.files import Files
from marketday.store.migrations import FIRST_FORMAT
from marketday.store.table import DataFile

_IDS_PER_VERSION = 10**9
"""A manifest's id is the store version that it was written for, followed by random digits."""


@dataclass(frozen=True, slots=True)
class RejectedRow:
    reason: str
    cells: str
    page: str


class Input(NamedTuple):
    asset: str
    partition: date
    version: int


@dataclass(frozen=True, slots=True)
class Draft:
    """A market day that is ready to be published."""

    date: date
    rows: int
    rejected: tuple[RejectedRow, ...]
    digest: str
    """The checksum of the day's rows, in any order, without `page`."""
    proof: Proof
    final: bool
    read_at: datetime
    inputs: tuple[Input, ...] = field(default=(), kw_only=True)
    """What a derived day was made from."""
    recipe: str = field(default="", kw_only=True)
    """The settings that it was made with."""
    withdrawn: bool = field(default=False, kw_only=True)
    pinned: bool = field(default=False, kw_only=True)
    """A user restored it in place of a later version, so crawls do not replace it."""
    removed: bool = field(default=False, kw_only=True)
    """It is withdrawn because its whole source was removed."""
    emptied: bool = field(default=False, kw_only=True)
    """It is withdrawn because its imported files were corrected or taken back."""

    def differs_from(self, other: "Draft | None") -> bool:
        return not other or (other.digest, other.final) != (self.digest, self.final)

    @property
    def listed(self) -> int:
        """How many rows the site listed for the day."""
        return self.rows + len(self.rejected)


def withdrawal(day: date, at: datetime, inputs: tuple[Input, ...] = ()) -> Draft:
    """The version that withdraws a day."""
    return Draft(day, 0, (), "", "exhausted", True, at, inputs=inputs, withdrawn=True)


@dataclass(frozen=True, slots=True)
class DayVersion(Draft):
    """A published version of a market day."""

    version: int
    store_version: int
    event: int
    """The id of its event, or of the first event if it has two `names`."""
    at: datetime
    names: tuple[str, ...] = ()
    """The source names in its events. Empty if the only one is the source's current name."""
    format: int = FIRST_FORMAT
    """The store's format when it was committed. An upgrade does not change it."""
    purged: bool = False
    """Its content is deleted. It is listed only so that its number and event are not reused."""


@dataclass(frozen=True, slots=True)
class Manifest:
    id: int
    earlier: tuple[int, ...]
    versions: tuple[DayVersion, ...]
    kept_files: tuple[DataFile, ...] | None = None
    """None unless the source is removed. Then it has the data files that an undo needs."""


@dataclass(frozen=True)
class Ledger:
    """An asset's history at one version of the store."""

    asset: str
    manifests: tuple[Manifest, ...] = ()

    @property
    def kind(self) -> str:
        return self.asset.partition("/")[0]

    @property
    def id(self) -> int | None:
        return self.manifests[-1].id if self.manifests else None

    @property
    def versions(self) -> list[DayVersion]:
        return [version for manifest in self.manifests for version in manifest.versions]

    @property
    def kept_files(self) -> tuple[DataFile, ...] | None:
        return self.manifests[-1].kept_files if self.manifests else None

    @property
    def is_removed(self) -> bool:
        return self.kept_files is not None

    @property
    def is_active(self) -> bool:
        """It has had a day, and has not been removed or purged since."""
        return bool(self.latest) and not self.is_removed

    @cached_property
    def announced(self) -> dict[date, DayVersion]:
        """Each day's last version, even if it is purged. A copy of the store must follow these."""
        return {version.date: version for version in self.versions}

    @cached_property
    def latest(self) -> dict[date, DayVersion]:
        """Each day's last version, which may be its withdrawal. A purged day has none."""
        return {day: version for day, version in self.announced.items() if not version.purged}

    @property
    def removed_days(self) -> dict[date, DayVersion]:
        """The versions that were published when the source was removed."""
        return {day: self.history(day)[-2] for day, last in self.latest.items() if last.removed}

    @cached_property
    def days(self) -> dict[date, DayVersion]:
        """The published days."""
        return {day: version for day, version in self.latest.items() if not version.withdrawn}

    @property
    def overruled(self) -> set[date]:
        """The days that a user withdrew or restored. Crawls do not change them."""
        return {day for day, version in self.latest.items() if version.withdrawn or version.pinned}

    def history(self, day: date) -> list[DayVersion]:
        return self._histories.get(day, [])

    def next_version(self, day: date) -> int:
        return self.announced[day].version + 1 if day in self.announced else 1

    @property
    def days_read(self) -> dict[date, DayVersion]:
        """The published days, except those that are derived from other days."""
        return {day: version for day, version in self.days.items() if not version.inputs}

    @cached_property
    def _histories(self) -> dict[date, list[DayVersion]]:
        by_day = defaultdict(list)
        for version in self.versions:
            by_day[version.date].append(version)
        return by_day


_JSON = TypeAdapter(Manifest)


class Manifests:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._ledgers: dict[str, Ledger] = {}

    def assets(self, kind: str = "") -> list[str]:
        paths = (entry.path.split("/") for entry in self._files.list(f"manifests/{kind}"))
        return sorted({"/".join(path[1:3]) for path in paths})

    def ledger(self, asset: str, id: int | None) -> Ledger:
        last = self._ledgers.get(asset, Ledger(asset))
        if not id or id == last.id:
            return last if id else Ledger(asset)
        known = {manifest.id: manifest for manifest in last.manifests}
        head = known.get(id) or self._read(asset, id)
        earlier = (known.get(other) or self._read(asset, other) for other in head.earlier)
        self._ledgers[asset] = ledger = Ledger(asset, (*earlier, head))
        return ledger

    def extend(
        self,
        ledger: Ledger,
        versions: Sequence[DayVersion],
        store_version: int,
        kept_files: tuple[DataFile, ...] | None = None,
    ) -> int:
        """Write a manifest that adds versions, and return its id. It is unused until committed."""
        earlier, own = list(ledger.manifests), tuple(versions)
        while earlier and len(earlier[-1].versions) <= len(own):
            own = earlier.pop().versions + own
        manifest = Manifest(
            store_version * _IDS_PER_VERSION + secrets.randbelow(_IDS_PER_VERSION),
            tuple(other.id for other in earlier),
            own,
            kept_files,
        )
        self._files.write(
            manifest_path(ledger.asset, manifest.id),
            gzip.compress(_JSON.dump_json(manifest, exclude_defaults=True), 3),
        )
        self._ledgers[ledger.asset] = Ledger(ledger.asset, (*earlier, manifest))
        return manifest.id

    def paths(self, asset: str, id: int) -> list[str]:
        """The files of a manifest, of the earlier ones that it builds on, and those it keeps."""
        manifest = self._read(asset, id)
        kept = (file.path for file in manifest.kept_files or ())
        return [*(manifest_path(asset, other) for other in (*manifest.earlier, id)), *kept]

    def _read(self, asset: str, id: int) -> Manifest:
        path = manifest_path(asset, id)
        try:
            return _JSON.validate_json(gzip.decompress(self._files.read(path)))
        except (FileNotFoundError, ValidationError, EOFError, zlib.error, gzip.BadGzipFile):
            raise StoreError(
                f"{path} in the store at {self._files.url} is missing or damaged. Restore it from "
                "a backup, or copy archive/ into a new store and run `marketday reparse` there."
            ) from None


def manifest_path(asset: str, id: int) -> str:
    return f"manifests/{asset}/{id}.json.gz"


def written_for(id: int) -> int:
    """The version of the store that a manifest was written for."""
    return id // _IDS_PER_VERSION


def target_version(path: str) -> int | None:
    """Like `written_for`, from a manifest's path. None for any other file."""
    match = re.fullmatch(r"manifests/[^/]+/[^/]+/(\d+)\.json\.gz", path)
    return written_for(int(match[1])) if match else None
