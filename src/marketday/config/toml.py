"""Reads a TOML file into a typed model, and reports each error with its key."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from w3lib.encoding import read_bom

from marketday.errors import UsageError, suggestion
from marketday.limits import MAX_TOML_BYTES

_NON_ASCII_KEY = re.compile(
    r"^(?:[^#\n]{0,500}?[{,.\[])? *(?=[\w-]{0,99}[^\x00-\x7f])([\w-]{1,99}) *[=\]]", re.MULTILINE
)


class Section(BaseModel):
    """A TOML table that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_known_keys(cls, data: object) -> object:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if isinstance(data, Mapping) and (unknown := [key for key in data if key not in known]):
            raise ValueError(
                " ".join(f'unknown key "{key}". {suggestion(key, known)}' for key in unknown)
            )
        return data


S = TypeVar("S", bound=Section)


def read(path: Path, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_TOML_BYTES + 1)
        if len(content) > MAX_TOML_BYTES:
            raise UsageError(
                f"{path} is larger than {MAX_TOML_BYTES >> 20} MB. Is it the right file?"
            )
        # Notepad saves with a byte order mark, and PowerShell writes UTF-16.
        text = content.decode(read_bom(content)[0] or "utf-8").removeprefix("\ufeff")
        return tomllib.loads(text, parse_float=parse_float)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be read.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8. Save it with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        hint = " Write a backslash inside 'single quotes'." if "\\" in str(error) else ""
        if key := _NON_ASCII_KEY.search(text):
            hint += f" A key such as {key[1]} needs quotes."
        raise UsageError(f"{path} is not valid TOML: {error}.{hint}") from None


def validate(model: type[S], data: Mapping[str, Any], origin: object) -> S:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise UsageError(
            "\n".join(f"{origin}: {line}" for line in _describe_errors(error))
        ) from None


def _describe_errors(error: ValidationError) -> Iterator[str]:
    for detail in error.errors():
        key = ".".join(map(str, detail["loc"]))
        message = detail["msg"].removeprefix("Value error, ")
        if detail["type"] == "missing":
            message = "this key is required"
        yield f"{key}: {message}" if key else message
