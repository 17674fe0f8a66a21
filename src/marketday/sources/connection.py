"""How a source's server must be treated: how often it is asked, and how it is connected to."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PrivateAttr

from marketday.config.durations import Duration
from marketday.config.toml import Section


class Tls(Section):
    older_ciphers: bool = False
    ca_file: Annotated[str, Field(min_length=1)] | None = None
    """As the definition spells it. Only a client opens it, so `reparse` works without the file."""
    _folder: Path = PrivateAttr(default=Path())

    @property
    def ca_path(self) -> Path | None:
        return self._folder / self.ca_file if self.ca_file else None

    def located_in(self, folder: Path) -> Self:
        located = self.model_copy()
        located._folder = folder.absolute()
        return located


class Connection(Section):
    rate: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    concurrency: Annotated[int, Field(ge=1, le=256)] | None = None
    pause_after_503: Duration = timedelta()
    tls: Tls = Field(default_factory=Tls)

    def located_in(self, folder: Path) -> Self:
        """This definition, with the files that it names looked for in `folder`."""
        if not self.tls.ca_file:
            return self
        return self.model_copy(update={"tls": self.tls.located_in(folder)})
