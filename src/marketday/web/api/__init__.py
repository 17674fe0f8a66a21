"""The JSON API. The dashboard's downloads are its answers in another format."""

from marketday.web.api import analyses, stored

ROUTERS = [stored.router, analyses.router]
DESCRIPTION = (
    "Read-only. Every answer is a page of `rows`; follow `next` until it is null. With `format`, "
    "the whole table comes as a file instead."
)
