"""The file that marks a source as removed. While it exists, nothing may write that source.

It is in the source's archive, so that a store which is rebuilt from the archive has it too.
"""

from enum import StrEnum

from marketday.errors import UsageError
from marketday.store.files import Files

PATH = "archive/{}/_removed"


class Stage(StrEnum):
    REMOVED = "removed"
    PURGING = "purging"
    """Some of its files may be deleted already, so the removal cannot be undone."""


class SourceRemoved(UsageError):
    def __init__(self, source: str, stage: Stage = Stage.REMOVED) -> None:
        self.source, self.stage = source, stage
        super().__init__(self._message())

    def __reduce__(self) -> tuple[type["SourceRemoved"], tuple[str, Stage]]:
        return SourceRemoved, (self.source, self.stage)

    def _message(self) -> str:
        purge = f"`marketday remove {self.source} --purge --yes`"
        if self.stage is Stage.PURGING:
            return f'The purge of "{self.source}" is not finished. To finish it, run {purge}.'
        return (
            f'The source "{self.source}" was removed. To undo that, run `marketday restore '
            f"{self.source}`. To delete it for good and free its name, run {purge}. To leave it "
            "removed, take it out of the `sources` setting if it is listed there."
        )


def read(files: Files, source: str) -> Stage | None:
    try:
        text = files.read(PATH.format(source))
    except FileNotFoundError:
        return None
    return Stage.PURGING if text == Stage.PURGING.encode() else Stage.REMOVED


def write(files: Files, source: str, stage: Stage) -> None:
    files.write(PATH.format(source), stage.encode())


def delete(files: Files, source: str) -> None:
    files.delete(PATH.format(source))
