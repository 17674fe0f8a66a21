"""The API's documentation, written from its OpenAPI description, so that it works offline."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fastapi import APIRouter, Request, Response

from marketday.web.request_context import Visitor

router = APIRouter()

Schema = Mapping[str, Any]


class Field(NamedTuple):
    name: str
    type: str
    meaning: str
    choices: list[str]
    default: object
    is_required: bool


class Operation(NamedTuple):
    path: str
    meaning: str
    parameters: list[Field]
    columns: list[Field]


@router.get("/api")
@router.get("/api/docs")
def reference(visit: Visitor, request: Request) -> Response:
    described = request.app.openapi()
    schemas = described["components"]["schemas"]
    operations = [_operation(path, of["get"], schemas) for path, of in described["paths"].items()]
    return visit.page("reference", operations=operations)


def _operation(path: str, operation: Schema, schemas: Schema) -> Operation:
    def named(reference: Schema) -> Any:
        return schemas[reference["$ref"].rpartition("/")[2]]

    page = named(operation["responses"]["200"]["content"]["application/json"]["schema"])
    columns = named(page["properties"]["rows"]["items"])["properties"]
    return Operation(
        path,
        operation["description"],
        [_field(p["name"], p["schema"], p["required"]) for p in operation["parameters"]],
        [_field(name, schema, False) for name, schema in columns.items()],
    )


def _field(name: str, schema: Schema, is_required: bool) -> Field:
    kind = schema.get("anyOf", [schema])[0]  # the other one is null
    choices = kind.get("items", kind).get("enum", ["true", "false"] * (kind["type"] == "boolean"))
    meaning, default = schema.get("description", ""), schema.get("default") or ""
    return Field(name, kind.get("format", kind["type"]), meaning, choices, default, is_required)
