"""How a source's server must be treated: how often it is asked, and how it is connected to."""

from typing import Annotated

from pydantic import Field

from marketday.config.toml import Section


class Connection(Section):
    rate: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
