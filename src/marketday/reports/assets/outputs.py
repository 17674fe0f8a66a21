"""Writes a report's revisions to the files of its key `output`, but never over an edited file."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from marketday.bulletins.build import Build
from marketday.config.reports import PERIOD, NamedReport
from marketday.errors import MarketdayError
from marketday.read.events import SCHEME
from marketday.reports import formats
from marketday.reports.assets.state import WrittenFile
from marketday.reports.assets.stored import KIND, StoredReport, message
from marketday.store import DayVersion, Snapshot
from marketday.store.files.local import LocalFiles


@dataclass(frozen=True, slots=True)
class OutputWriter:
    snapshot: Snapshot
    name: str
    spec: NamedReport
    folder: Path
    written: dict[str, WrittenFile]
    """By absolute path. Each new file is added."""

    def write(self) -> Iterator[Build]:
        """Try every file, and then raise the first error."""
        errors = []
        if self._template and not self._template.is_file():
            errors.append(message("no_template", path=self._template))
        for first, version in sorted(self.snapshot.ledger(self.name, KIND).days.items()):
            for pattern in self.spec.output:
                path = (self.folder / pattern.replace(PERIOD, str(first))).absolute()
                try:
                    yield from self._write_revision(path, version)
                except OSError as error:
                    errors.append(message("not_written", path=path, cause=error.strerror or error))
                except MarketdayError as error:
                    errors.append(error.args[0])
        if errors:
            raise MarketdayError(errors[0])

    @property
    def _template(self) -> Path | None:
        return self.folder / self.spec.template if self.spec.template else None

    def _write_revision(self, path: Path, version: DayVersion) -> Iterator[Build]:
        beside = path.with_stem(f"{path.stem}.r{version.version}")
        if path.exists() and (self._has(path, version) or self._has(beside, version)):
            return
        document = StoredReport.read(self.snapshot, self.name, version).document
        content = formats.render(document, path.suffix[1:].lower(), self._template)
        # Decided after the slow step, so that a file saved meanwhile is noticed.
        ours = {_checksum(content), *(file.checksum for file in self.written.values())}
        free = (p for p in (path, beside) if not p.exists() or _checksum(p.read_bytes()) in ours)
        if not (target := next(free, None)):
            raise MarketdayError(message("both_edited", path=path, beside=beside))
        LocalFiles(target.parent).write(target.name, content)
        self.written[str(target)] = WrittenFile(version.digest, _checksum(content))
        asset = f"{SCHEME}{KIND}/{self.name}"
        if target == path:
            yield Build(asset, version.date, "written", version.version, str(path))
        else:
            reason = message("edited", path=path, beside=beside, revision=version.version)
            yield Build(asset, version.date, "conflict", version.version, str(reason))

    def _has(self, path: Path, version: DayVersion) -> bool:
        """Whether this revision was written there. It may have been edited since."""
        file = self.written.get(str(path))
        return bool(file and file.revision == version.digest and path.exists())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
