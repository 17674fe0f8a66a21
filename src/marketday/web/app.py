"""Joins the pages, the API and the metrics into one application."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from marketday.analysis import TooLittleHistory
from marketday.errors import MarketdayError, UsageError
from marketday.web import api, metrics, pages
from marketday.web.cache import CacheWarmer
from marketday.web.request_context import RequestContext, without_dashes
from marketday.web.security import SecurityMiddleware
from marketday.workspace import Workspace

_STATUS = {TooLittleHistory: 422, UsageError: 400, MarketdayError: 503}


def create_app(workspace: Workspace, *, only_host: str | None) -> ASGIApp:
    press = CacheWarmer(workspace, pages.warm)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with press.running():
            yield

    app = FastAPI(
        title="marketday",
        version=version("marketday"),
        description=api.DESCRIPTION,
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.press, app.state.language = press, workspace.language
    for router in api.ROUTERS:
        app.include_router(router)
    for router in (*pages.ROUTERS, metrics.router):
        app.include_router(router, include_in_schema=False)
    # Windows' registry may call scripts and styles plain text, which browsers would then refuse.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (MarketdayError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    return SecurityMiddleware(GZipMiddleware(app, compresslevel=3), only_host)


def _explain(request: Request, error: Exception) -> Response:
    status, message = _diagnosis(error)
    if request.url.path.startswith("/api/"):
        response: Response = JSONResponse({"error": message}, status)
    else:
        is_plain = isinstance(error, HTTPException) or status == 500
        response = RequestContext(request).page(
            "error", status, code=status, detail="" if is_plain else message
        )
    if status == 405:
        response.headers["Allow"] = "GET, HEAD"
    return response


def _diagnosis(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, f"{error.detail}. /api/docs lists what can be asked for."
    if isinstance(error, RequestValidationError):
        return 400, " ".join(f"{fault['loc'][1]}: {fault['msg']}." for fault in error.errors())
    for kind, status in _STATUS.items():
        if isinstance(error, kind):
            return status, without_dashes(error)
    return 500, "The dashboard failed. Its terminal says why."
