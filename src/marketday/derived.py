"""Builds all that is derived from the prices: bulletins, the search index and reports."""

from marketday.bulletins.build import Build, Builder, build_bulletins
from marketday.components import Components
from marketday.errors import collecting_errors
from marketday.store import translate_errors


def build_derived(parts: Components) -> tuple[list[Build], list[str]]:
    """What was built, and the failures. One failure does not stop the other steps."""
    builds: list[Build] = []
    failures: list[str] = []
    store, settings = parts.store, parts.settings
    with translate_errors(store.url):
        store.require()
        sources = store.snapshot().sources()
    former = {name: source.renamed_from for name, source in parts.catalog.known(sources).items()}
    with collecting_errors(failures):
        shared = settings.language, settings.currency, parts.vocabulary(), parts.overlap.aliases
        builders = [Builder(store, source, former.get(source), *shared) for source in sources]
        builds += build_bulletins(store, builders, failures)
    with collecting_errors(failures):
        parts.library.follow_bulletins()
    for name in settings.reports:
        from marketday.reports.assets.build import build_report

        with collecting_errors(failures):
            builds.extend(build_report(parts.reporter, name))  # keeps those before an error
    return builds, failures
