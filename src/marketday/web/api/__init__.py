"""The JSON API. The dashboard's CSV and Excel downloads use the same routes."""

from marketday.search.library import MAX_HITS
from marketday.web.api import analyses, baskets, reports, search, stored

ROUTERS = [stored.router, search.router, analyses.router, baskets.router, reports.router]
DESCRIPTION = (
    "A read-only API. Each response is one page of `rows`. Follow `next` until it is null, or "
    "set `format` to download the whole table as a file. A search gives at most "
    f"{MAX_HITS:,} results."
)
