"""Manifests: immutable files that together list every version of every day of one asset.

Each names the earlier ones that it builds on, and swallows those no larger than itself. So a
commit writes little, and a history of n versions lies in about log n files.
"""

import gzip
import re
import secrets
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from marketday.errors import StoreError
from marketday.schema import Proof
from marketday.store.files import Files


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
    """Of the day's content: its rows in any order, without `page`."""
    proof: Proof
    final: bool
    read_at: datetime
    inputs: tuple[Input, ...] = field(default=(), kw_only=True)
    """What a derived day was made from."""
    recipe: str = field(default="", kw_only=True)
    """The settings that it was made with."""
    withdrawn: bool = field(default=False, kw_only=True)
    pinned: bool = field(default=False, kw_only=True)
    """A user has put it back in place of a later reading, so crawls leave it alone."""

    def differs_from(self, other: "Draft | None") -> bool:
        return not other or (other.digest, other.final) != (self.digest, self.final)

    @property
    def listed(self) -> int:
        """How many rows the site listed for the day."""
        return self.rows + len(self.rejected)


def withdrawal(day: date, at: datetime, inputs: tuple[Input, ...] = ()) -> Draft:
    """The version that takes a day out."""
    return Draft(day, 0, (), "", "exhausted", True, at, inputs=inputs, withdrawn=True)


@dataclass(frozen=True, slots=True)
class DayVersion(Draft):
    version: int
    store_version: int
    event: int
    """The id of its event; with two names, of the first."""
    at: datetime
    names: tuple[str, ...] = ()
    """The source's names that it was announced under, if not just the present one."""


@dataclass(frozen=True, slots=True)
class Manifest:
    id: int
    earlier: tuple[int, ...]
    versions: tuple[DayVersion, ...]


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

    @cached_property
    def latest(self) -> dict[date, DayVersion]:
        """Each day's last version, which may be its withdrawal."""
        return {version.date: version for version in self.versions}

    @cached_property
    def days(self) -> dict[date, DayVersion]:
        """The published days."""
        return {day: version for day, version in self.latest.items() if not version.withdrawn}

    @property
    def overruled(self) -> set[date]:
        """The days for which a user's decision stands above whatever the site says."""
        return {day for day, version in self.latest.items() if version.withdrawn or version.pinned}

    def history(self, day: date) -> list[DayVersion]:
        return [version for version in self.versions if version.date == day]

    def next_version(self, day: date) -> int:
        return self.latest[day].version + 1 if day in self.latest else 1

    @property
    def days_read(self) -> dict[date, DayVersion]:
        """Without the days that are derived from others."""
        return {day: version for day, version in self.days.items() if not version.inputs}


_IDS_A_VERSION = 10**9
"""An id is the version of the store that it is meant for, then random digits."""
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

    def extend(self, ledger: Ledger, versions: Sequence[DayVersion], store_version: int) -> int:
        """Write a manifest that adds versions, and return its id. Only a commit makes it count."""
        earlier, own = list(ledger.manifests), tuple(versions)
        while earlier and len(earlier[-1].versions) <= len(own):
            own = earlier.pop().versions + own
        manifest = Manifest(
            store_version * _IDS_A_VERSION + secrets.randbelow(_IDS_A_VERSION),
            tuple(other.id for other in earlier),
            own,
        )
        self._files.write(
            path_of(ledger.asset, manifest.id),
            gzip.compress(_JSON.dump_json(manifest, exclude_defaults=True), 3),
        )
        self._ledgers[ledger.asset] = Ledger(ledger.asset, (*earlier, manifest))
        return manifest.id

    def paths(self, asset: str, id: int) -> list[str]:
        """The files that a manifest consists of."""
        return [path_of(asset, other) for other in (*self._read(asset, id).earlier, id)]

    def _read(self, asset: str, id: int) -> Manifest:
        path = path_of(asset, id)
        try:
            return _JSON.validate_json(gzip.decompress(self._files.read(path)))
        except (ValidationError, EOFError, zlib.error, gzip.BadGzipFile):
            raise StoreError(
                f"{path} in the store at {self._files.url} is damaged. Restore it from a backup, "
                "or copy archive/ into a new store and run `marketday reparse` there."
            ) from None


def path_of(asset: str, id: int) -> str:
    return f"manifests/{asset}/{id}.json.gz"


def meant_for(path: str) -> int | None:
    """The version of the store that a manifest was written for; None for any other file."""
    match = re.fullmatch(r"manifests/[^/]+/[^/]+/(\d+)\.json\.gz", path)
    return int(match[1]) // _IDS_A_VERSION if match else None
