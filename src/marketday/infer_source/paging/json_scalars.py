"""The single values that a JSON response has beside its rows."""

from collections.abc import Iterator

from marketday.extract import Document, json_paths
from marketday.infer_source.paging import phrases

_MAX_DEPTH = 4


def in_json(document: Document) -> dict[str, str]:
    """Each single value that is in no list, by its path."""
    return dict(_walk(document.json, ()))


def cursors(document: Document) -> list[str]:
    """The paths of values that may say where the next page starts."""
    return [
        path
        for path, text in in_json(document).items()
        if text not in ("", "true", "false")
        and (phrases.ONWARD.search(path) or phrases.TOKEN.search(path))
        and not phrases.BACKWARD.search(path)
    ]


def path_name(path: str) -> str:
    return path.rpartition(".")[2]


def _walk(value: object, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, child in value.items() if len(path) < _MAX_DEPTH else ():
            # A path cannot spell a dot in a key, as in "@odata.nextLink".
            if json_paths.steps(key) == [key]:
                yield from _walk(child, (*path, key))
    elif not isinstance(value, list):
        yield ".".join(path), json_paths.text(value)
