"""A webhook server that records its messages."""

import json

from marketday.practice import Response
from marketday.practice.server import Server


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
