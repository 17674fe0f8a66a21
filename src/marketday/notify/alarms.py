"""One notice when a source gets an alarm, and one when it recovers."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from marketday.localized import localized, sentences, translate
from marketday.monitor.messages import failure_reason, held_reason
from marketday.monitor.status import Status
from marketday.notify.notice import Notice, message
from marketday.notify.record import Record
from marketday.schema import format_range

_MAX_REASONS = 3


@dataclass(frozen=True, slots=True)
class AlarmFeed:
    statuses: Sequence[Status]

    def due(self, record: Record) -> list[Notice]:
        return [_notice(s) for s in self.statuses if bool(s.alarms) != (s.source in record.alarmed)]


def _notice(status: Status) -> Notice:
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
        lambda record: record.alarmed.symmetric_difference_update({source}),
    )


def _summary(status: Status) -> str:
    """Most alarms are only in English, so the Chinese is made from what they are about."""
    reasons: list[str] = [
        message("failed", reason=failure_reason(alarm.message), original=alarm.message)
        for alarm in status.alarms
        if alarm.kind == "failed"
    ]
    gaps: list[str] = [
        message(key, days=format_range(held.first, held.last), reason=held_reason(held.reason))
        for key, ranges in (("held_back", status.held_back), ("reread", status.reread_failed))
        for held in ranges
    ]
    if alarms := [alarm.message for alarm in status.alarms if alarm.kind == "gap"]:
        reasons += gaps or [message("gap", original=alarms[0])]
    reasons += [alarm.message for alarm in status.alarms if alarm.kind == "overdue"]
    english = " ".join(alarm.message for alarm in status.alarms[:_MAX_REASONS])
    return localized({"en": english, "zh": translate(sentences(*reasons[:_MAX_REASONS]), "zh")})
