"""Saves the files that `inspect` is asked to write."""

from pathlib import Path

from marketday.errors import MarketdayError, UsageError
from marketday.option_names import option


def check_new(path: Path, option_name: str, *, force: bool) -> None:
    if path.exists() and not force:
        raise UsageError(
            f"{path} already exists. Give {option(option_name)} another name, "
            f"or add {option('force', True)} to replace the file."
        )


def save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise MarketdayError(f"{path} cannot be written: {error.strerror}.") from None
