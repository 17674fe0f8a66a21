"""Loads the word lists in `data/`."""

import tomllib
from decimal import Decimal
from importlib.resources import files
from typing import Any


def read_toml(name: str) -> dict[str, Any]:
    return tomllib.loads(_text(f"{name}.toml"), parse_float=Decimal)


def read_tsv(name: str) -> list[list[str]]:
    """The cells of each line that is neither blank nor a comment."""
    lines = _text(f"{name}.tsv").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def _text(name: str) -> str:
    return (files(__package__) / "data" / name).read_text(encoding="utf-8")
