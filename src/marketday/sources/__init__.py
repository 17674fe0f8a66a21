"""Source definitions, and the built-in sources. A new site needs a TOML file and no Python."""

from marketday.sources.definition import (
    Dates,
    Earlier,
    Follow,
    RequestTemplate,
    Source,
    SourceInfo,
    Step,
)

__all__ = [
    "Dates",
    "Earlier",
    "Follow",
    "RequestTemplate",
    "Source",
    "SourceInfo",
    "Step",
]
