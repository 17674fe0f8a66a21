"""Command lines that a user can paste into a shell, in any folder."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from marketday.config import settings
from marketday.urls import without_login

_join = subprocess.list2cmdline if os.name == "nt" else shlex.join


@dataclass(frozen=True, slots=True)
class Shell:
    store: str
    folder: Path

    def command(self, *arguments: object) -> str:
        """Starts in the settings' folder: without them, a command would use another vocabulary."""
        is_url = "://" in self.store
        store = without_login(self.store).partition("?")[0] if is_url else self.store
        line = _join(["marketday", *map(str, arguments), "--store", store])
        if not (self.folder / settings.FILE).is_file():
            return line
        return f"{_join(['cd', str(self.folder.resolve())])} && {line}"


def options_as_words(values: Mapping[str, object]) -> list[str]:
    given = ((name.replace("_", "-"), value) for name, value in values.items() if value)
    return [word for name, value in given for word in (f"--{name}", str(value))]
