"""One notice when a source gets an alarm or another kind of alarm, and one when it recovers."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from marketday.days import format_range
from marketday.localized import localized, sentences, translate
from marketday.monitor.messages import failure_reason, held_reason
from marketday.monitor.status import Status
from marketday.notify.notice import Notice, message
from marketday.notify.record import Record

_MAX_REASONS = 3


@dataclass(frozen=True, slots=True)
class AlarmFeed:
    statuses: Sequence[Status]

    def due(self, record: Record) -> list[Notice]:
        return [_notice(status) for status in self.statuses if _is_news(status, record)]


def _is_news(status: Status, record: Record) -> bool:
    """A kind that ends and returns while the source stays bad is not sent again."""
    sent = record.alarmed.get(status.source, set())
    return any(alarm.kind not in sent for alarm in status.alarms) if status.alarms else bool(sent)


def _notice(status: Status) -> Notice:
    def mark_sent(record: Record) -> None:
        if status.alarms:
            record.alarmed.setdefault(source, set()).update(alarm.kind for alarm in status.alarms)
        else:
            del record.alarmed[source]

    source, state = status.source, "bad" if status.alarms else "recovered"
    summary = _summary(status) if status.alarms else message("has_recovered")
    return Notice(
        message(f"title_{state}"),
        source,
        message("named", name=source, text=summary),
        {
            "kind": "alarm",
            "source": source,
            "state": state,
            "alarms": [*map(asdict, status.alarms)],
        },
        mark_sent,
    )


def _summary(status: Status) -> str:
    """Most alarms are only in English, so the Chinese is made from what they are about."""

    def of_kind(kind: str) -> list[str]:
        return [alarm.message for alarm in status.alarms if alarm.kind == kind]

    failed, gaps, overdue = map(of_kind, ("failed", "gap", "overdue"))
    room = _MAX_REASONS - len(failed) - len(overdue)  # so that each kind is named
    failures = [message("failed", reason=failure_reason(text), original=text) for text in failed]
    held_days = [
        message(key, days=format_range(held.first, held.last), reason=held_reason(held.reason))
        for key, ranges in (("held_back", status.held_back), ("reread", status.reread_failed))
        for held in ranges
    ]
    details = (held_days[:room] or [message("gap", original=gaps[0])]) if gaps else []
    chinese = translate(sentences(*failures, *details, *overdue), "zh")
    return localized({"en": " ".join([*failed, *gaps[:room], *overdue]), "zh": chinese})
