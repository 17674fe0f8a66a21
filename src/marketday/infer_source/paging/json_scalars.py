"""The scalar values that a JSON response has besides its rows, such as a total or a cursor."""

from collections.abc import Iterator

from marketday.extract import Document, json_paths
from marketday.infer_source.paging import phrases

_MAX_DEPTH = 4


def scalars_by_path(document: Document) -> dict[str, str]:
    """Each scalar value that is not inside a list, as text, by its dotted path."""
    return dict(_walk(document.json, ()))


def cursor_paths(document: Document) -> list[str]:
    """The paths of the values that may be a cursor for the next page."""
    return [
        path
        for path, text in scalars_by_path(document).items()
        if text not in ("", "true", "false")
        and (phrases.FORWARD.search(path) or phrases.TOKEN.search(path))
        and not phrases.BACKWARD.search(path)
    ]


def last_key(path: str) -> str:
    return path.rpartition(".")[2]


def _walk(value: object, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, child in value.items() if len(path) < _MAX_DEPTH else ():
            # Skip a key that cannot be written in a path, such as "@odata.nextLink".
            if json_paths.steps(key) == [key]:
                yield from _walk(child, (*path, key))
    elif not isinstance(value, list):
        yield ".".join(path), json_paths.text(value)
