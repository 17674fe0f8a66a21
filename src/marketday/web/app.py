"""Builds the ASGI application from the pages, the API and the metrics."""

import mimetypes
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from marketday.analysis import TooLittleHistory
from marketday.errors import IncompleteError, MarketdayError, UsageError, VocabularyError
from marketday.web import api, metrics, pages
from marketday.web.cache import CacheWarmer
from marketday.web.middleware import (
    AccessLogMiddleware,
    OptionSpellingMiddleware,
    SecurityMiddleware,
)
from marketday.web.password import PasswordMiddleware
from marketday.web.queries import View
from marketday.web.request_context import NotFound, RequestContext
from marketday.web.root_path import RootPathMiddleware
from marketday.workspace import Workspace

_STATUS = {
    NotFound: 404,
    VocabularyError: 503,
    TooLittleHistory: 422,
    IncompleteError: 422,
    UsageError: 400,
    MarketdayError: 503,
}
ROUTE_NAMES = {"static"} | {
    route.path.split("/")[1]
    for router in (*api.ROUTERS, *pages.ROUTERS, metrics.router)
    for route in router.routes
    if isinstance(route, Route)
}
"""The first name in the path of each route."""


def create_app(
    workspace: Workspace,
    *,
    hosts: Collection[str],
    password: str | None,
    root_path: str,
    real: str | None,
) -> ASGIApp:
    warmer = CacheWarmer(workspace, partial(pages.warm, view=View(real=real)))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with warmer.running():
            yield

    app = FastAPI(
        title="marketday",
        version=version("marketday"),
        description=api.DESCRIPTION,
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
        servers=[{"url": root_path}] if root_path else None,
        redirect_slashes=False,  # Starlette's redirect names the host and port behind the proxy
        lifespan=lifespan,
    )
    app.state.warmer, app.state.language, app.state.real = warmer, workspace.language, real
    app.state.root_path = root_path
    for router in api.ROUTERS:
        app.include_router(router)
    for router in (*pages.ROUTERS, metrics.router):
        app.include_router(router, include_in_schema=False)
    # The Windows registry may map these files to text/plain, which browsers refuse to use.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (MarketdayError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _error_response)
    served: ASGIApp = GZipMiddleware(OptionSpellingMiddleware(app), compresslevel=3)
    if password is not None:
        served = PasswordMiddleware(served, password, cookie_path=root_path or "/")
    return AccessLogMiddleware(SecurityMiddleware(RootPathMiddleware(served, root_path), hosts))


def _error_response(request: Request, error: Exception) -> Response:
    ctx, path = RequestContext(request), request.scope["path"]
    status, message = _status_and_message(error, ctx.url("/api/docs"))
    if status == 404 and path != "/" and path.endswith("/"):
        address = f"{ctx.url(quote(path.rstrip('/')))}?{request.url.query}"
        return RedirectResponse(address.removesuffix("?"))
    if path.startswith("/api/"):
        response: Response = JSONResponse({"error": message}, status)
    else:
        is_plain = isinstance(error, HTTPException) or status == 500
        response = ctx.page("error", status, code=status, detail="" if is_plain else message)
    if status == 405:
        response.headers["Allow"] = "GET, HEAD"
    return response


def _status_and_message(error: Exception, docs_url: str) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, f"{error.detail}. See {docs_url} for the available routes."
    if isinstance(error, RequestValidationError):
        return 400, " ".join(
            f"{problem['loc'][1]}: {problem['msg']}." for problem in error.errors()
        )
    for kind, status in _STATUS.items():
        if isinstance(error, kind):
            return status, error.args[0]
    return 500, "Internal error. See the server's terminal for details."
