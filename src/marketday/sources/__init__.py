"""The definition of a source, and the built-in ones. Adding a site adds no Python."""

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
