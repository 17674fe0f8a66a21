"""Finds the configured channels, and sends each of them what is due."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

from marketday.config.notify import ChannelSpec
from marketday.config.settings import FILE, Settings
from marketday.errors import MarketdayError, UsageError, suggestion
from marketday.monitor.status import statuses
from marketday.notify.alarms import AlarmFeed
from marketday.notify.alerts import AlertFeed
from marketday.notify.channels import kind_of, open_channel
from marketday.notify.channels.base import Channel
from marketday.notify.delivery import Delivery, Sender
from marketday.notify.notice import Feed, Notice, message
from marketday.notify.record import WEBHOOK_VARIABLE, RecordFile
from marketday.notify.reports import ReportFeed
from marketday.read.notes import Note
from marketday.reports.reporter import Reporter
from marketday.store import translate_errors


class Notifier:
    def __init__(self, reporter: Reporter) -> None:
        self._reporter, self._settings = reporter, reporter.settings
        self._reader, self._store = reporter.reader, reporter.reader.store
        self._specs = configured_channels(self._settings)
        self._topics = [
            "alarms",
            *(f"alerts.{name}" for name in self._settings.alerts),
            *(f"reports.{name}" for name in self._settings.reports),
        ]

    def check_channels(self) -> list[Delivery]:
        """Each channel, with an `error` if it cannot work. Nothing is sent."""
        return self._on_each((), lambda *_: None)

    def check_alerts(self) -> list[str]:
        """A message for each price alert that matches no price, or that no channel gets."""
        problems = self._unrouted_alerts()
        self._feeds(
            [topic for topic in self._topics if topic.startswith("alerts.")], problems.append
        )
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
                send = partial(self._send_due, self._feeds(wanted, note))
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

    def _feeds(self, topics: Sequence[str], note: Note) -> dict[str, Feed]:
        feeds: dict[str, Feed] = {}
        for topic in topics:
            try:
                with translate_errors(self._store.url):
                    feeds[topic] = feed = self._feed(*topic.split("."))
            except MarketdayError as error:
                note(f"[{topic}]: {error}")
                continue
            if isinstance(feed, AlertFeed) and feed.problem:
                note(feed.problem)
        return feeds

    def _feed(self, kind: str, name: str = "") -> Feed:
        if kind == "alerts":
            return AlertFeed.load(self._reader, name, self._settings.alerts[name])
        if kind == "reports":
            return ReportFeed.load(self._reporter, name)
        return AlarmFeed(statuses(self._store, self._reader.catalog, unknown=False))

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
        return open_channel(spec, self._settings.language, self._reporter.folder)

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
