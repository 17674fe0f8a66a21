"""What `build` remembers about a report, to do no work twice. Losing it costs only time."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from marketday.store import Store

_PATH = "builds/{}.json"


class Periods(BaseModel):
    """The periods that have prices, by their first days."""

    fingerprint: str = ""
    whole: list[date] = []
    open: date | None = None
    """The newest one, if more prices are due in it."""


class Check(BaseModel):
    """A period was computed from these inputs, and then had this stored version."""

    fingerprint: str
    version: int | None
    is_open: bool = False
    waiting: str = ""
    """Why it could not be made."""


class WrittenFile(NamedTuple):
    revision: str
    """The digest of the stored version."""
    checksum: str


class BuildState(BaseModel):
    periods: Periods = Periods()
    checks: dict[date, Check] = {}
    files: dict[str, WrittenFile] = {}


def read_state(store: Store, name: str) -> BuildState:
    try:
        return BuildState.model_validate_json(store.files.read(_PATH.format(name)))
    except (FileNotFoundError, ValidationError):
        return BuildState()


@contextmanager
def locked_state(store: Store, name: str) -> Iterator[BuildState]:
    """Exclude the other builds of this report on this machine. Changes to the state are saved."""
    with store.files.lock(f"locks/.report-{name}"):
        state = read_state(store, name)
        before = state.model_dump_json()
        try:
            yield state
        finally:
            if (now := state.model_dump_json()) != before:
                store.files.write(_PATH.format(name), now.encode())
