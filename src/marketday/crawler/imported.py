"""Keeps a crawl away from a source of imported files, whose days it would replace."""

from marketday.errors import UsageError
from marketday.sources import Source
from marketday.store import Store


def is_imported(store: Store, name: str) -> bool:
    """The archive decides, because a rebuilt store has no record of its crawls."""
    if not store.exists() or store.crawl_state(name).last_success:
        return False
    origins = store.content_origins(name)
    return next(origins, None) == "import" and "crawl" not in origins


def refuse_imported(store: Store, source: Source) -> None:
    store.refuse_if_removed(source.name)
    if is_imported(store, source.name):
        raise UsageError(
            f'"{source.name}" holds imported files in this store, and a crawl would replace their '
            "days. Give the definition another name."
        )
    if source.renamed_from and is_imported(store, source.renamed_from):
        raise UsageError(
            f'"{source.name}" is renamed from "{source.renamed_from}", which holds imported files '
            "in this store. A crawl would replace their days. Remove renamed_from."
        )
