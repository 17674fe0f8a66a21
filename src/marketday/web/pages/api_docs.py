"""The API documentation page. It is built from the OpenAPI description, and works offline."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from marketday.search.library import MAX_HITS
from marketday.web.request_context import PageContext

router = APIRouter()

JsonSchema = Mapping[str, Any]


class ApiField(NamedTuple):
    name: str
    type: str
    meaning: str
    choices: list[str]
    default: object
    is_required: bool


class ApiOperation(NamedTuple):
    path: str
    meaning: str
    parameters: list[ApiField]
    columns: list[ApiField]


@router.get("/api")
@router.get("/api/docs")
def api_docs(ctx: PageContext, request: Request) -> Response:
    described = request.app.openapi()
    schemas = described["components"]["schemas"]
    operations = [_operation(path, of["get"], schemas) for path, of in described["paths"].items()]
    page = next(schema for name, schema in schemas.items() if name.startswith("RowsPage"))
    envelope = [_field(name, schema, False) for name, schema in page["properties"].items()]
    return ctx.page("api_docs", operations=operations, envelope=envelope, max_hits=MAX_HITS)


@router.get("/api/docs/{route}")
def send_request(ctx: PageContext, route: str, request: Request) -> Response:
    """A form sends its empty fields too, and to the API an empty `spec` means "no spec"."""
    if (path := f"/api/{route}") not in request.app.openapi()["paths"]:
        raise HTTPException(404)
    filled = urlencode([(name, v) for name, v in request.query_params.multi_items() if v])
    return RedirectResponse(f"{ctx.url(path)}?{filled}".rstrip("?"), 302)


def _operation(path: str, operation: JsonSchema, schemas: JsonSchema) -> ApiOperation:
    def resolve(reference: JsonSchema) -> Any:
        return schemas[reference["$ref"].rpartition("/")[2]]

    page = resolve(operation["responses"]["200"]["content"]["application/json"]["schema"])
    columns = resolve(page["properties"]["rows"]["items"])["properties"]
    return ApiOperation(
        path,
        operation["description"],
        [_field(p["name"], p["schema"], p["required"]) for p in operation["parameters"]],
        [_field(name, schema, False) for name, schema in columns.items()],
    )


def _field(name: str, schema: JsonSchema, is_required: bool) -> ApiField:
    kind = schema.get("anyOf", [schema])[0]  # the other one is null
    choices = kind.get("items", kind).get("enum", ["true", "false"] * (kind["type"] == "boolean"))
    meaning, default = schema.get("description", ""), schema.get("default") or ""
    return ApiField(name, kind.get("format", kind["type"]), meaning, choices, default, is_required)
