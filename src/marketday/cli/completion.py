"""Completes the names of sources in a shell. It opens no store, so that Tab answers at once."""

from contextlib import suppress
from pathlib import Path

from typer import Context

from marketday.errors import MarketdayError

_BUILT_IN_FOLDER = Path(__file__).parents[1] / "sources" / "builtin"


def stored_sources(context: Context) -> list[str]:
    """The sources that have pages in a local store."""
    from marketday.config import settings

    with suppress(MarketdayError, OSError):
        given = context.params.get("store") or context.find_root().params.get("store")
        archive = Path(given or settings.load(Path()).store).expanduser() / "archive"
        return sorted(folder.name for folder in archive.iterdir() if any(folder.iterdir()))
    return []


def sources_to_crawl() -> list[str]:
    """The built-in sources, and the definitions in the current folder."""
    from marketday.config.settings import FILE

    files = (path.name for path in Path().glob("*.toml") if path.name != FILE)
    return sorted([*(path.stem for path in _BUILT_IN_FOLDER.glob("*.toml")), *files])
