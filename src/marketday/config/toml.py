"""Reads a TOML file into a typed model, and explains each mistake by its key."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from marketday.errors import UsageError, suggestion
from marketday.limits import MAX_TOML_BYTES


class Section(BaseModel):
    """A TOML table that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, data: object) -> object:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if isinstance(data, Mapping) and (unknown := [key for key in data if key not in known]):
            raise ValueError(
                " ".join(f'unknown key "{key}". {suggestion(key, known)}' for key in unknown)
            )
        return data


S = TypeVar("S", bound=Section)


def read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_TOML_BYTES + 1)
        if len(content) > MAX_TOML_BYTES:
            raise UsageError(
                f"{path} is larger than {MAX_TOML_BYTES >> 20} MB. Is it the right file?"
            )
        # Notepad saves with a byte order mark, and PowerShell redirects in UTF-16.
        utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        return tomllib.loads(content.decode("utf-16" if utf16 else "utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be read.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8. Save it with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        hint = " Write a backslash inside 'single quotes'." if "\\" in str(error) else ""
        raise UsageError(f"{path} is not valid TOML: {error}.{hint}") from None


def validate(model: type[S], data: Mapping[str, Any], origin: object) -> S:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise UsageError("\n".join(f"{origin}: {line}" for line in _mistakes(error))) from None


def _mistakes(error: ValidationError) -> Iterator[str]:
    for mistake in error.errors():
        key = ".".join(map(str, mistake["loc"]))
        message = mistake["msg"].removeprefix("Value error, ")
        if mistake["type"] == "missing":
            message = "this key is required"
        yield f"{key}: {message}" if key else message
