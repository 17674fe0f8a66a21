"""Checks an installation. It changes nothing, requests no page and sends no message."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Literal
from urllib.request import getproxies

from marketday import extras, sync
from marketday.analysis import plots
from marketday.components import Components
from marketday.config.reports import named
from marketday.config.settings import FILE
from marketday.crawler.imported import refuse_imported
from marketday.crawler.runner import clashing_names, require_valid
from marketday.engine import spark
from marketday.errors import MarketdayError, suggestion
from marketday.http.secrets import read_key
from marketday.http.tls import TlsSettings
from marketday.monitor.commands import Shell
from marketday.monitor.status import Status, statuses
from marketday.reports import formats
from marketday.sources import Source
from marketday.store import FORMAT, Store, blobs, translate_errors
from marketday.store.files.base import hidden_sibling
from marketday.web.password import PASSWORD_VARIABLE, read_password

State = Literal["ok", "warning", "error"]

_MIN_FREE_BYTES = 2**30
_CHINESE_SAMPLE = "蔬菜价格"


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    state: State
    message: str
    """Unless the state is "ok", it names the fix."""


@dataclass(slots=True)
class _Check:
    """Collects the problems that one check finds."""

    name: str
    findings: list[Finding] = field(default_factory=list)

    def add(self, state: State, message: str) -> None:
        self.findings.append(Finding(self.name, state, message))

    @contextmanager
    def step(self, subject: str = "") -> Iterator[None]:
        """An error in this context is a finding, and the check goes on."""
        try:
            yield
        except MarketdayError as error:
            self.add("error", f"{subject}: {error}" if subject else str(error))


def examine(folder: Path, store: str | None = None) -> Iterator[Finding]:
    """The findings of each check: a summary unless it found an error, and then its problems."""
    try:
        parts = Components(folder, store)
    except MarketdayError as error:
        yield Finding("settings", "error", f"{error}\nThe other checks need valid settings.")
        return
    errors: set[str] = set()
    for name, run in _CHECKS.items():
        check, summary = _Check(name), None
        with check.step():
            summary = run(parts, check)
        if summary and all(finding.state != "error" for finding in check.findings):
            yield Finding(name, "ok", summary)
        for finding in check.findings:  # several checks need the store, and would repeat its error
            if finding.message.endswith(tuple(errors)):
                yield Finding(name, "warning", "It is not checked, because of an error above.")
            else:
                yield finding
        errors.update(finding.message for finding in check.findings if finding.state == "error")


def _check_settings(parts: Components, check: _Check) -> str:
    with check.step():
        parts.vocabulary()
    with check.step():
        _ = parts.overlap
    if (path := parts.folder / FILE).exists():
        return f"{path.absolute()} is valid."
    return f"The defaults apply: there is no {path.absolute()}. `marketday init` writes one."


def _check_definitions(parts: Components, check: _Check) -> str | None:
    if not (entries := parts.catalog.entries()):
        check.add("warning", f"`marketday update` has nothing to crawl. List `sources` in {FILE}.")
        return None
    clashing = clashing_names(entries)
    for entry in entries:
        with check.step():
            require_valid(entry, clashing)
        if isinstance(entry, Source):
            with check.step(entry.name):
                TlsSettings.of(entry.tls)
    for scheme, proxy in getproxies().items():
        if proxy.lower().startswith("socks"):
            variable = f"{scheme.upper()}_PROXY"
            check.add("warning", f"{variable} is a SOCKS proxy. Crawls need an HTTP proxy there.")
    return f"Valid: {', '.join(dict.fromkeys(entry.name for entry in entries))}."


def _check_keys(parts: Components, check: _Check) -> str:
    sources = (entry for entry in parts.catalog.entries() if isinstance(entry, Source))
    needed = [(s.name, variable) for s in sources for variable in sorted(s.variables)]
    for name, variable in needed:
        with check.step(name):
            read_key(variable, os.environ)
    variables = ", ".join(dict.fromkeys(variable for _, variable in needed))
    return f"Set: {variables}." if needed else "No source needs a key."


def _check_store(parts: Components, check: _Check) -> str:
    store = parts.store
    with translate_errors(store.url):
        exists = store.exists()
        with check.step(), translate_errors(store.url):
            _try_writing(store)
        if (free := shutil.disk_usage(_existing(store.files.scratch)).free) < _MIN_FREE_BYTES:
            check.add(
                "warning",
                f"The disk of {store.files.scratch} has only {free >> 20} MB left. Free some "
                "space; `marketday compact` deletes expired versions.",
            )
        if not exists:
            if "://" not in store.url and not Path(store.url).parent.exists():
                advice = "Check the `store` setting, and that its disk is mounted."
                check.add("warning", f"There is no folder {Path(store.url).parent}. {advice}")
            return f"There is no store at {store.url} yet. The first crawl or import creates it."
        if (format := store.format()) != FORMAT:
            check.add(
                "warning",
                f"The next write upgrades the store from format {format} to {FORMAT}. Back it up, "
                "and upgrade marketday on each machine that uses it.",
            )
        _find_unwritable_paths(store.files.scratch, check)
        _find_damage(parts, check)
        found = statuses(store, parts.catalog, unknown=False)
        _compare_with_settings(parts, found, check)
    days = sum(status.days for status in found)
    return f"{store.url} can be read and written. Published days: {days:,}."


def _find_unwritable_paths(root: Path, check: _Check) -> None:
    """Another user's command may leave them. Of the files, only locks and the index are edited."""
    folders = [Path(folder) for folder, _, _ in os.walk(root)]
    paths = [*folders, *root.glob("locks/*"), *root.glob("search/*")]
    if denied := [path for path in paths if not os.access(path, os.W_OK) and path.exists()]:
        others = f", nor {len(denied) - 1:,} more" if denied[1:] else ""
        check.add(
            "error",
            f"This user cannot write {denied[0]}{others}. Give {root} and all in it to the user "
            "that runs marketday, with chown -R and chmod -R u+w.",
        )


def _find_damage(parts: Components, check: _Check) -> None:
    """The table's files are checked only by their sizes. `mend` reads them."""
    store, snapshot = parts.store, parts.store.snapshot()
    sizes = {file.path: file.size for file in store.files.list("prices")}
    for source in snapshot.sources():
        if lost := [f for f in snapshot.data_files(source) if sizes.get(f.path) != f.size]:
            fix = Shell(store.url, parts.folder).command("mend", source)
            check.add("error", f"{lost[0].path} is missing or damaged. Run: {fix}")
    for kind in blobs.KINDS:
        for name in snapshot.sources(kind):
            for path in snapshot.blobs(name, kind).damaged():
                check.add("error", f"{path} is damaged. Restore it from a backup.")


def _compare_with_settings(parts: Components, found: Sequence[Status], check: _Check) -> None:
    entries = parts.catalog.entries()
    sources = [entry for entry in entries if isinstance(entry, Source)]
    invalid = {entry.name for entry in entries if not isinstance(entry, Source)}
    for source in sources:
        with check.step():
            refuse_imported(parts.store, source)
    for status in found:
        if status.alarms and status.source not in invalid:
            fix = f"`marketday status` has the details of {status.source}."
            check.add("warning", f"{status.source}: {status.alarms[0].message} {fix}")
    known = {status.source for status in found}
    for name in parts.overlap.precedence:
        if name not in known:
            advice = suggestion(name, known)
            check.add("warning", f'`precedence` has "{name}", which is no source. {advice}')
    crawls_rates = any(source.kind == "rates" for source in sources)
    has_rates = crawls_rates or parts.store.snapshot().active_sources("rates")
    if parts.settings.currency and not has_rates:
        check.add("warning", '`currency` needs exchange rates. Add "ecb" to `sources`.')


def _check_reports(parts: Components, check: _Check) -> str:
    for name, spec in parts.settings.reports.items():
        with check.step(f"[reports.{name}]"), translate_errors(parts.store.url):
            if spec.basket:
                named("basket", spec.basket, parts.settings.baskets)
            if spec.template:
                formats.check_template(parts.folder / spec.template)
            for output in spec.output:
                _require_creatable(parts.folder / output)
            if parts.store.snapshot().active_sources():
                with parts.reporter.open(spec, date.max, None) as prices:
                    parts.reporter.series(spec, prices)
    names = ", ".join(parts.settings.reports)
    return f"Valid: {names}." if names else "None is configured."


def _check_extras(parts: Components, check: _Check) -> str:
    """Those of the store, of search and of the database are checked with them."""
    if parts.settings.engine == "spark":
        extras.require("spark", "Spark")
        spark.require_java()
    return f"Installed: {', '.join(filter(extras.is_installed, extras.MODULES)) or 'none'}."


def _check_search(parts: Components, check: _Check) -> str:
    if parts.library.folder:
        with check.step():
            parts.library.check()
    index = "OpenSearch" if parts.settings.search else "The embedded search"
    if parts.library.has_index():
        parts.library.articles(1)  # fails if the index is damaged
        return f"{index} has an index."
    return f"{index} has no index yet. `marketday build` and `marketday index` fill it."


def _check_database(parts: Components, check: _Check) -> str:
    if not parts.settings.sync:
        return "None is configured."
    table = sync.check(parts.store, sync.Target.of(parts.settings, None, None))
    return f"`sync` can write {table}."


def _check_notifications(parts: Components, check: _Check) -> str:
    notifier = parts.notifier()
    channels = notifier.check_channels()
    for error in filter(None, (channel.error for channel in channels)):
        check.add("error", error)
    for problem in notifier.check_alerts(lambda text: check.add("warning", text)):
        check.add("error", problem)
    if not channels:
        return "No channel is configured."
    names = ", ".join(f"{channel.channel} ({channel.kind})" for channel in channels)
    return f"Set up: {names}. To see that a message arrives, run `marketday notify --test`."


def _check_dashboard(parts: Components, check: _Check) -> str | None:
    if read_password():
        return f"It needs the password in {PASSWORD_VARIABLE}."
    if not parts.settings.allowed_hosts:
        return f"It has no password. Before you share it, set {PASSWORD_VARIABLE}."
    check.add("warning", f"It has `allowed_hosts`, but no password. Set {PASSWORD_VARIABLE}.")
    return None


def _check_fonts(parts: Components, check: _Check) -> str | None:
    if not extras.is_installed("plot"):
        return "None is needed: without the extra `plot`, a browser or Office draws each chart."
    families, missing = plots.fonts_for(set(_CHINESE_SAMPLE))
    if not missing:
        return f"Charts show Chinese in {families[-1]}."
    check.add(
        "warning",
        "No installed font has Chinese, so `--plot` would show boxes. Install a CJK font such as "
        "Noto Sans CJK (Debian: apt-get install fonts-noto-cjk).",
    )
    return None


_CHECKS: dict[str, Callable[[Components, _Check], str | None]] = {
    "settings": _check_settings,
    "definitions": _check_definitions,
    "keys": _check_keys,
    "store": _check_store,
    "reports": _check_reports,
    "extras": _check_extras,
    "search": _check_search,
    "database": _check_database,
    "notifications": _check_notifications,
    "dashboard": _check_dashboard,
    "fonts": _check_fonts,
}
"""Each adds the problems that it finds, and returns its summary."""


def _try_writing(store: Store) -> None:
    """Writes a hidden file and deletes it. A local folder that does not exist is not created."""
    if "://" in store.url or Path(store.url).exists():
        store.files.write(probe := hidden_sibling(""), b"")
        store.files.delete(probe)
    else:
        _require_creatable(Path(store.url))


def _require_creatable(path: Path) -> None:
    parent = _existing(path.absolute().parent)
    if not (parent.is_dir() and os.access(parent, os.W_OK | os.X_OK)):
        raise MarketdayError(f"{path} cannot be created. Check the permissions of {parent}.")


def _existing(path: Path) -> Path:
    return next(filter(os.path.exists, (path, *path.parents)))
