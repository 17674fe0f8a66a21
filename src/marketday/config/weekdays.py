"""Weekdays as users write them."""

from typing import Annotated, Final, Literal, get_args

from pydantic import BeforeValidator

from marketday.errors import UsageError
from marketday.option_names import option

_ShortName = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
WEEKDAYS: Final[tuple[_ShortName, ...]] = get_args(_ShortName)
"""In the order of `date.weekday`."""

_NAMES = (
    ("monday", "周一", "星期一"),
    ("tuesday", "周二", "星期二"),
    ("wednesday", "周三", "星期三"),
    ("thursday", "周四", "星期四"),
    ("friday", "周五", "星期五"),
    ("saturday", "周六", "星期六"),
    ("sunday", "周日", "星期日"),
)


def _short_name(text: object) -> _ShortName:
    for short, names in zip(WEEKDAYS, _NAMES, strict=True):
        if str(text).strip().lower() in (short, *names):
            return short
    raise ValueError(f'"{text}" is not a weekday; use one of {", ".join(WEEKDAYS)}')


def weekday_number(text: str | None) -> int:
    """For the option `week_start`. Monday is 0, and the default."""
    try:
        return WEEKDAYS.index(_short_name(text or "mon"))
    except ValueError as error:
        raise UsageError(f"{option('week_start')}: {error}.") from None


Weekday = Annotated[_ShortName, BeforeValidator(_short_name)]
