"""The group robots of chat services. Each gets plain text, and confirms it in its own way."""

import base64
import hmac
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from html import escape
from typing import ClassVar
from urllib.parse import urlencode

from marketday.notify.channels.base import NotDelivered
from marketday.notify.channels.webhook import Webhook, json_object, without_markup
from marketday.notify.notice import Notice

_TWENTY_A_MINUTE = 3.2
_HALF_OF_20_KB = 9000
"""For a limit on the whole request, in which JSON's escapes can double the text."""
_ELLIPSIS = "…"


class _Robot(Webhook, ABC):
    max_bytes: ClassVar[int]
    code_keys: ClassVar[Sequence[str]] = ("errcode",)
    """Where the reply has its code, which is 0 for a success."""
    retry_after: ClassVar[Mapping[str, float]] = {}
    """The seconds to wait after each code that means "busy" or "too fast"."""

    @abstractmethod
    def _request_for(self, text: str) -> tuple[str, dict[str, object]]:
        """The URL and the JSON body."""

    def _request(self, notices: Sequence[Notice]) -> tuple[str, dict[str, object]]:
        if len(content := self._content(notices)) > self.max_bytes:
            content = content[: self.max_bytes - len(_ELLIPSIS.encode())] + _ELLIPSIS.encode()
        return self._request_for(content.decode(errors="ignore"))  # the cut may split a character

    def _fits(self, notices: Sequence[Notice]) -> bool:
        return len(self._content(notices)) <= self.max_bytes

    def _content(self, notices: Sequence[Notice]) -> bytes:
        text = self._escaped(without_markup(f"{self._heading(notices)}\n{self._body(notices)}"))
        return (f"{self._keyword} {text}" if self._keyword else text).encode()

    def _escaped(self, text: str) -> str:
        """Tags such as <@user>, <at> and <a> work even in plain text, and have no escapes."""
        return text.replace("<", "＜").replace(">", "＞")

    def _check_reply(self, text: str) -> None:
        reply = json_object(text)
        code = next((str(reply[key]) for key in self.code_keys if key in reply), None)
        if code is None:
            raise NotDelivered(f"does not confirm the message{self._reason(text)}")
        if code != "0":
            reason = f"refuses the message{self._reason(text)}"
            raise NotDelivered(reason, self.retry_after.get(code))


class WeCom(_Robot):
    path = "/cgi-bin/webhook/send$"
    interval, max_bytes = _TWENTY_A_MINUTE, 2048
    retry_after: ClassVar = {"-1": 0, "45009": 60}

    def _request_for(self, text: str) -> tuple[str, dict[str, object]]:
        return self._url, {"msgtype": "text", "text": {"content": text}}


class DingTalk(_Robot):
    path = "/robot/send$"
    interval, max_bytes = _TWENTY_A_MINUTE, _HALF_OF_20_KB
    retry_after: ClassVar = {"-1": 0, "130101": 600, "410100": 600}

    def _request_for(self, text: str) -> tuple[str, dict[str, object]]:
        url = self._url
        if self._secret:
            milliseconds = time.time_ns() // 10**6
            sign = _signature(key=self._secret, text=f"{milliseconds}\n{self._secret}")
            url += ("&" if "?" in url else "?") + urlencode(
                {"timestamp": milliseconds, "sign": sign}
            )
            self._secrets |= {sign, url.rpartition("=")[2]}
        return url, {"msgtype": "text", "text": {"content": text}}


class Feishu(_Robot):
    """Also Lark."""

    path = "/open-apis/bot/v2/hook/"
    interval, max_bytes = 0.7, _HALF_OF_20_KB  # 100 messages a minute
    code_keys = ("code", "StatusCode")
    retry_after: ClassVar = {"11232": 0}

    def _request_for(self, text: str) -> tuple[str, dict[str, object]]:
        payload: dict[str, object] = {"msg_type": "text", "content": {"text": text}}
        if self._secret:
            seconds = str(int(time.time()))
            self._secrets.add(sign := _signature(key=f"{seconds}\n{self._secret}", text=""))
            payload |= {"timestamp": seconds, "sign": sign}
        return self._url, payload


class Slack(_Robot):
    path = r"/services/(?=T\w+/B\w+/\w+$)"
    interval, max_bytes = 1, 4000

    def _request_for(self, text: str) -> tuple[str, dict[str, object]]:
        switched_off = dict.fromkeys(("mrkdwn", "unfurl_links", "unfurl_media"), False)
        return self._url, {"text": text, **switched_off}

    def _escaped(self, text: str) -> str:
        return escape(text, quote=False)

    def _check_reply(self, text: str) -> None:
        if text != "ok":
            raise NotDelivered(f"does not confirm the message{self._reason(text)}")


def _signature(*, key: str, text: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()
