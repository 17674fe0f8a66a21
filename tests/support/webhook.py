"""Servers that record messages: a plain webhook, and stand-ins for the chat services."""

import base64
import hmac
import json
import time
from hashlib import sha256

from marketday.practice import Response
from marketday.practice.server import Server

TOKEN = "made-up-t0ken"
PATHS = {
    "wecom": f"/cgi-bin/webhook/send?key={TOKEN}",
    "dingtalk": f"/robot/send?access_token={TOKEN}",
    "feishu": f"/open-apis/bot/v2/hook/{TOKEN}",
    "slack": "/services/T0AAAAAAA/B0BBBBBBB/madeupt0ken",
    "webhook": f"/hook/{TOKEN}",
}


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


class Robot(Server):
    """Stands in for a chat service: it refuses what the service's documentation says it refuses."""

    def __init__(self, kind, clock, secret=None, keyword=""):
        self.kind, self._clock, self._secret, self._keyword = kind, clock, secret, keyword
        self.texts, self.bodies, self.requests, self._times = [], [], 0, []
        self.replies = []
        """Sent in place of its own, one for each request."""
        super().__init__(self._receive)
        self.hook = self.url + PATHS[kind]

    def _receive(self, request):
        self.requests += 1
        if self.replies:
            return self.replies.pop(0)
        self._times.append(self._clock())
        self.bodies.append(body := json.loads(request.body))
        return getattr(self, f"_{self.kind}")(request, body)

    def _wecom(self, request, body):
        if request.params.get("key") != TOKEN:
            return as_json(errcode=93000, errmsg="invalid webhook url")
        if body.get("msgtype") != "text":
            return as_json(errcode=40008, errmsg="invalid message type")
        if len((text := body["text"]["content"]).encode()) > 2048:
            return as_json(errcode=40058, errmsg="text.content exceed max length 2048")
        if self._is_over(20, 60):
            return as_json(errcode=45009, errmsg="api freq out of limit")
        self.texts.append(text)
        return as_json(errcode=0, errmsg="ok")

    def _dingtalk(self, request, body):
        stamp, text = request.params.get("timestamp", "0"), body["text"]["content"]
        if self._secret:
            sign = _sign(self._secret, f"{stamp}\n{self._secret}")
            if request.params.get("sign") != sign or abs(int(stamp) / 1000 - time.time()) > 3600:
                return as_json(errcode=310000, errmsg="sign not match")
        if self._keyword not in text:
            return as_json(errcode=310000, errmsg="keywords not in content")
        if len(request.body) > 20_000:
            return as_json(errcode=460101, errmsg="message too long, exceed 20000 bytes")
        if self._is_over(20, 60):
            return as_json(errcode=130101, errmsg="send too fast, exceed 20 times per minute")
        self.texts.append(text)
        return as_json(errcode=0, errmsg="ok")

    def _feishu(self, request, body):
        if body.get("msg_type") != "text" or len(request.body) > 20_000:
            return as_json(code=9499, msg="Bad Request")
        stamp, text = body.get("timestamp", "0"), body["content"]["text"]
        if self._secret:
            sign = _sign(f"{stamp}\n{self._secret}", "")
            if body.get("sign") != sign or abs(int(stamp) - time.time()) > 3600:
                return as_json(code=19021, msg="sign match fail")
        if self._keyword not in text:
            return as_json(code=19024, msg="Key Words Not Found")
        if self._is_over(5, 1) or self._is_over(100, 60):
            return as_json(code=11232, msg="frequency limited")
        self.texts.append(text)
        return as_json(code=0, msg="success", data={})

    def _slack(self, request, body):
        if not body.get("text"):
            return Response(b"no_text", 400)
        if self._is_over(1, 1):
            return Response(b"rate_limited", 429, {"Retry-After": "1"})
        self.texts.append(body["text"])
        return Response(b"ok")

    def _webhook(self, request, body):
        self.texts.append(body["text"])
        return Response(status=204)

    def _is_over(self, limit, seconds):
        return sum(self._times[-1] - at < seconds for at in self._times) > limit


def as_json(**reply):
    return Response(json.dumps(reply).encode(), content_type="application/json")


def _sign(key, text):
    return base64.b64encode(hmac.new(key.encode(), text.encode(), sha256).digest()).decode()
