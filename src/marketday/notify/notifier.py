"""Finds the configured channels, and sends each of them what is due."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from marketday.config.notify import ChannelSpec
from marketday.config.settings import FILE, Settings
from marketday.errors import MarketdayError, UsageError, suggestion
from marketday.monitor.status import Status, statuses
from marketday.notify.alarms import AlarmFeed
from marketday.notify.channels import kind_of, open_channel
from marketday.notify.channels.base import Channel
from marketday.notify.delivery import Delivery, Sender
from marketday.notify.notice import Feed, Notice, message
from marketday.notify.record import WEBHOOK_VARIABLE, RecordFile
from marketday.read.notes import Note, ignore_note
from marketday.sources.catalog import Catalog
from marketday.store import Store, translate_errors

if TYPE_CHECKING:
    from marketday.reports.reporter import Reporter

log = logging.getLogger(__name__)


class Notifier:
    def __init__(
        self,
        settings: Settings,
        folder: Path,
        store: Store,
        catalog: Catalog,
        reporter: Callable[[], "Reporter"],
    ) -> None:
        """`reporter` is slow to import, so it is called only for a price alert or a report."""
        self._settings, self._folder, self._store = settings, folder, store
        self._catalog, self._reporter = catalog, reporter
        self._specs = configured_channels(self._settings)
        self.statuses: list[Status] = []
        """What the alarms were last found in. Empty if no channel gets alarms."""
        self._topics = [
            "alarms",
            *(f"alerts.{name}" for name in self._settings.alerts),
            *(f"reports.{name}" for name in self._settings.reports),
        ]

    def check_channels(self) -> list[Delivery]:
        """Each channel, with an `error` if it cannot work. Nothing is sent."""
        return self._on_each((), lambda *_: None)

    def check_alerts(self, warn: Note = ignore_note) -> list[str]:
        """A message for each price alert that lacks prices, or that no channel gets.

        `warn` is told of the series that cannot raise their alert.
        """
        problems = self._unrouted_alerts()
        self._feeds([f"alerts.{name}" for name in self._settings.alerts], problems.append, warn)
        return problems

    def test(self, names: Sequence[str]) -> list[Delivery]:
        """Send a test to these channels, or to all. The store is not used."""

        def send(name: str, channel: Channel, sender: Sender) -> None:
            notice = Notice(message("title_test"), name, message("test"), {"kind": "test"})
            sender.send([notice], channel.recipients)

        return self._on_each(names, send)

    def send(self, names: Sequence[str], note: Note) -> list[Delivery]:
        """Send what is due. `note` gets the problem of each alert or report that cannot be sent."""
        for problem in self._unrouted_alerts():
            note(problem)
        return self._send(names, self._topics, note)

    def send_alarms(self) -> None:
        """Raises an error if a channel fails, after the others have got theirs."""
        if not (names := [name for name, spec in self._specs.items() if spec.gets("alarms")]):
            return
        errors: list[str] = []
        deliveries = self._send(names, ["alarms"], errors.append)
        if errors := errors + [each.error for each in deliveries if each.error]:
            is_usage = any(each.is_misconfigured for each in deliveries)
            raise (UsageError if is_usage else MarketdayError)("\n".join(errors))

    def _send(self, names: Sequence[str], topics: Sequence[str], note: Note) -> list[Delivery]:
        if not (specs := self._select(names)):
            return []
        with translate_errors(self._store.url):
            if not self._store.exists():  # a health check must not upgrade the store
                self._store.create()
            # The store is read under the lock, so that no run acts on an older state than the last.
            with self._store.files.lock("locks/.notify"):
                wanted = [t for t in topics if any(spec.gets(t) for spec in specs.values())]
                send = partial(self._send_due, self._feeds(wanted, note, log.warning))
                return self._on_each(names, send, " The next run tries again.")

    def _send_due(
        self, feeds: Mapping[str, Feed], name: str, channel: Channel, sender: Sender
    ) -> None:
        def record_delivery(notices: Sequence[Notice], recipients: Sequence[str]) -> None:
            for notice, recipient in product(notices, recipients):
                notice.mark_sent(file.records[recipient])
            file.save()

        file = RecordFile(self._store, name, channel.recipients)
        own = [feed for topic, feed in feeds.items() if self._specs[name].gets(topic)]
        groups = defaultdict(list)
        for recipient, record in file.records.items():
            groups[tuple(notice for feed in own for notice in feed.due(record))].append(recipient)
        file.save()  # where history ends, even if nothing can be delivered now
        # A recipient who is always refused has the most due, and must not hold up the others.
        for notices in sorted(groups, key=len):
            sender.send(notices, groups[notices], record_delivery)

    def _feeds(self, topics: Sequence[str], note: Note, warn: Note) -> dict[str, Feed]:
        feeds: dict[str, Feed] = {}
        for topic in topics:
            try:
                with translate_errors(self._store.url):
                    feeds[topic] = self._feed(topic, note, warn)
            except MarketdayError as error:
                note(f"[{topic}]: {error}")
        return feeds

    def _feed(self, topic: str, note: Note, warn: Note) -> Feed:
        kind, _, name = topic.partition(".")
        if kind == "alarms":
            self.statuses = statuses(self._store, self._catalog, unknown=False)
            return AlarmFeed(self.statuses)
        if kind == "reports":
            from marketday.notify.reports import ReportFeed

            return ReportFeed.load(self._reporter(), name, warn)
        from marketday.notify.alerts import AlertFeed

        feed = AlertFeed.load(self._reporter().reader, name, self._settings.alerts[name], warn)
        if feed.problem:
            note(feed.problem)
        return feed

    def _on_each(
        self, names: Sequence[str], work: Callable[[str, Channel, Sender], None], advice: str = ""
    ) -> list[Delivery]:
        """Each channel has its own thread, so that a slow one delays no other."""

        def run(name: str, spec: ChannelSpec) -> Delivery:
            label = f"The {spec.kind} channel {name}"
            try:
                channel = self._open(spec)
            except UsageError as error:
                return Delivery(name, spec.kind, 0, f"{label} {error}.", is_misconfigured=True)
            work(name, channel, sender := Sender(name, channel))
            failures = "; ".join(dict.fromkeys(sender.failures))
            return Delivery(
                name, spec.kind, sender.sent, f"{label} {failures}.{advice}" if failures else None
            )

        specs = self._select(names)
        with ThreadPoolExecutor(len(specs) or 1) as pool:
            return list(pool.map(run, specs, specs.values()))

    def _open(self, spec: ChannelSpec) -> Channel:
        for topic in spec.send:
            if "." in topic and topic not in self._topics:
                raise UsageError(f'has "{topic}" in `send`, but {FILE} has no [{topic}]')
        return open_channel(spec, self._settings.language, self._folder)

    def _select(self, names: Sequence[str]) -> dict[str, ChannelSpec]:
        if name := min(set(names) - self._specs.keys(), default=None):
            raise UsageError(f'There is no channel "{name}". {suggestion(name, self._specs)}')
        return {name: self._specs[name] for name in names} or self._specs

    def _unrouted_alerts(self) -> list[str]:
        return [
            f'No channel gets [alerts.{name}]. Add a [notify.NAME] whose `send` has "alerts".'
            for name in self._settings.alerts
            if not any(spec.gets(f"alerts.{name}") for spec in self._specs.values())
        ]


def configured_channels(settings: Settings) -> dict[str, ChannelSpec]:
    specs = dict(settings.notify)
    if url := os.environ.get(WEBHOOK_VARIABLE, "").strip():
        specs[WEBHOOK_VARIABLE] = ChannelSpec(
            kind=kind_of(url), url=f"${{{WEBHOOK_VARIABLE}}}", send=("alarms", "alerts")
        )
    return specs
