"""Source definitions, and the built-in sources. A new site needs a TOML file and no Python."""

from marketday.sources.definition import Earlier, Follow, Source
from marketday.sources.document_list import DocumentList
from marketday.sources.info import SourceInfo
from marketday.sources.request import Dates, RequestTemplate, Step

__all__ = [
    "Dates",
    "DocumentList",
    "Earlier",
    "Follow",
    "RequestTemplate",
    "Source",
    "SourceInfo",
    "Step",
]
