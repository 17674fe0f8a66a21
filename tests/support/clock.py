"""A clock that a test can set, and a webhook server that records its messages."""

import json
from datetime import UTC, date, datetime, time

import time_machine

from marketday.practice import Response
from marketday.practice.server import Server


def at(day, hour=20):
    """A context manager that sets the clock to that day and hour, in UTC."""
    day = date.fromisoformat(day) if isinstance(day, str) else day
    return time_machine.travel(datetime.combine(day, time(hour), UTC), tick=True)


class Webhook(Server):
    def __init__(self):
        self.messages, self.status = [], 200
        super().__init__(self._receive)

    def _receive(self, request):
        if self.status == 200:
            self.messages.append(json.loads(request.body))
        return Response(status=self.status)

    @property
    def states(self):
        return [(message["source"], message["state"]) for message in self.messages]
