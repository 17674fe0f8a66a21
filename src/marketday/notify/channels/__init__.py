"""One class for each kind of channel."""

import re
from pathlib import Path
from typing import Final

from marketday.config.notify import ChannelKind, ChannelSpec
from marketday.notify.channels.base import Channel
from marketday.notify.channels.chat import DingTalk, Feishu, Slack, WeCom
from marketday.notify.channels.mail import Mail
from marketday.notify.channels.webhook import Webhook

_WEBHOOKS: Final[dict[ChannelKind, type[Webhook]]] = {
    "wecom": WeCom,
    "dingtalk": DingTalk,
    "feishu": Feishu,
    "slack": Slack,
    "webhook": Webhook,
}


def open_channel(spec: ChannelSpec, language: str, folder: Path) -> Channel:
    """Connects to nothing. Raises `UsageError` for a missing variable or an unusable value."""
    if spec.kind == "email":
        return Mail(spec, language, folder)
    return _WEBHOOKS[spec.kind](spec, language)


def kind_of(url: str) -> ChannelKind:
    """By the path, because private installations and gateways have host names of their own."""
    path = url.partition("?")[0]
    return next(kind for kind, channel in _WEBHOOKS.items() if re.search(channel.path, path))
