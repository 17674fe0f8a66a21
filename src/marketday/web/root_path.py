"""Serves the dashboard under a path, such as /prices, whether or not a proxy strips that path.

Routes never see the root path. `RequestContext.url` puts it before each link.
"""

import re
from collections.abc import Collection
from urllib.parse import quote, unquote

from starlette.types import ASGIApp, Receive, Scope, Send

from marketday.errors import UsageError
from marketday.option_names import option


def parse_root_path(text: str, reserved: Collection[str]) -> str:
    """The path as a URL has it: "prices/" gives "/prices", and "/" gives "".

    It may not start with a `reserved` name. Under /api, a request for /api/docs could mean either
    /docs, or /api/docs with the root path already stripped.
    """
    if not (path := unquote(text).strip("/")):
        return ""
    names = path.split("/")
    if not all(re.fullmatch(r"[\w.~-]+", name) and name.strip(".") for name in names):
        raise UsageError(
            f"{option('root_path')} must be a path such as /prices or /team/prices, with no host. "
            'Its names may have letters, digits, "-", "_", "." and "~".'
        )
    if names[0] in reserved:
        raise UsageError(
            f"{option('root_path')} cannot start with /{names[0]}, because the dashboard has its "
            "own route of that name. Choose another path, such as /prices."
        )
    return quote(f"/{path}")


class RootPathMiddleware:
    """Strips the root path from a request that still has it."""

    def __init__(self, app: ASGIApp, root_path: str) -> None:
        self._app, self._prefix = app, f"{unquote(root_path)}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            path: str = scope["path"]
            if f"{path}/".startswith(self._prefix):
                path = path[len(self._prefix) :]
            # A proxy that strips the path may leave "//", which in a link would name another host.
            scope = {**scope, "path": "/" + path.lstrip("/")}
        await self._app(scope, receive, send)
