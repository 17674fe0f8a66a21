"""The tables `[notify.NAME]` and `[alerts.NAME]` of `marketday.toml`."""

import re
from typing import Annotated, Final, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from marketday.config import template
from marketday.config.reports import Currency, Trade
from marketday.config.toml import Section

ChannelKind = Literal["wecom", "dingtalk", "feishu", "slack", "webhook", "email"]

TOPICS: Final = ("alarms", "alerts", "reports")

_KEYS: dict[ChannelKind, tuple[set[str], set[str]]] = {
    "wecom": ({"url"}, set()),
    "dingtalk": ({"url"}, {"secret", "keyword"}),
    "feishu": ({"url"}, {"secret", "keyword"}),
    "slack": ({"url"}, set()),
    "webhook": ({"url"}, set()),
    "email": ({"host", "sender", "to"}, {"port", "security", "user", "password", "ca_file"}),
}
"""The keys that each kind requires, and those that it may have."""
_MAX_DAYS = 366

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_ONE_OR_MORE = BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
_Names = Annotated[tuple[str, ...], _ONE_OR_MORE]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)]


def _check_secret(text: str) -> str:
    if not re.fullmatch(r"\$\{\w+\}", text):
        raise ValueError('keep it in an environment variable, and write "${ITS_NAME}" here')
    return text


def _check_mail_address(address: str) -> str:
    if not re.fullmatch(r"[\w.+'-]+@[\w-]+(\.[\w-]+)*", address, re.ASCII):
        raise ValueError('write one plain address, such as "prices@example.org"')
    return address


def _check_topic(topic: str) -> str:
    if not re.fullmatch(r"alarms|(alerts|reports)(\..+)?", topic):
        raise ValueError('write "alarms", "alerts", "reports", "alerts.NAME" or "reports.NAME"')
    return topic


def _check_period(period: str) -> str:
    days = re.fullmatch(r"([1-9][0-9]{0,2})d", period)
    if period not in ("day", "week", "month", "year") and not (days and int(days[1]) <= _MAX_DAYS):
        raise ValueError(f'write "day", "week", "month", "year", or from "1d" to "{_MAX_DAYS}d"')
    return "day" if period == "1d" else period


_Secret = Annotated[str, AfterValidator(_check_secret)]
_MailAddress = Annotated[str, AfterValidator(_check_mail_address)]


class ChannelSpec(Section):
    kind: ChannelKind
    send: Annotated[tuple[Annotated[str, AfterValidator(_check_topic)], ...], _ONE_OR_MORE] = TOPICS
    url: str | None = None
    secret: _Secret | None = None
    keyword: Annotated[_Text, Field(max_length=50)] | None = None
    host: _Text | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    security: Literal["starttls", "tls", "none"] | None = None
    user: _Text | None = None
    password: _Secret | None = None
    ca_file: str | None = None
    sender: _MailAddress | None = None
    to: Annotated[tuple[_MailAddress, ...], _ONE_OR_MORE] = ()

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        required, optional = _KEYS[self.kind]
        given = {key for key, value in self if value} - {"kind", "send"}
        if missing := required - given:
            raise ValueError(f'kind = "{self.kind}" needs {" and ".join(sorted(missing))}')
        if extra := given - required - optional:
            raise ValueError(f'kind = "{self.kind}" takes no {" or ".join(sorted(extra))}')
        if self.url and self.kind != "webhook" and not template.variables(self.url):
            raise ValueError(
                'the url is a secret. Keep it in an environment variable, and write "${ITS_NAME}"'
            )
        if bool(self.user) != bool(self.password):
            raise ValueError("a login needs both user and password")
        if self.password and self.security == "none":
            raise ValueError('a password is only sent with security = "starttls" or "tls"')
        return self

    def gets(self, topic: str) -> bool:
        """`topic` is "alarms", "alerts.NAME" or "reports.NAME"."""
        return topic in self.send or topic.partition(".")[0] in self.send


class PriceAlert(Section):
    product: Annotated[_Names, Field(min_length=1)]
    exact: bool = False
    market: _Names = ()
    region: _Names = ()
    spec: _Names = ()
    source: _Names = ()
    trade: Trade | None = None
    currency: Currency | None = None
    above: _Positive | None = None
    below: _Positive | None = None
    unit: _Text | None = None
    rise: _Positive | None = None
    """In percent, as is `fall`."""
    fall: Annotated[_Positive, Field(lt=100)] | None = None
    over: Annotated[str, AfterValidator(_check_period)] = "day"

    @model_validator(mode="after")
    def _check_condition(self) -> Self:
        if self.is_threshold == bool(self.rise or self.fall):
            raise ValueError("give either a price (above, below) or a percentage (rise, fall)")
        if self.is_threshold and not self.unit:
            raise ValueError('say what the price is for, such as unit = "kg" or unit = "斤"')
        if self.is_threshold and self.over != "day":
            raise ValueError("over goes with rise or fall, not with above or below")
        if self.unit and not self.is_threshold:
            raise ValueError("unit goes with above or below, not with rise or fall")
        if self.above and self.below and self.below > self.above:
            raise ValueError("below must not be greater than above")
        return self

    @property
    def is_threshold(self) -> bool:
        return bool(self.above or self.below)
