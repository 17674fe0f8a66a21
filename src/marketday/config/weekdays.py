"""Weekdays as users write them."""

from typing import Annotated, Final, Literal, get_args

from pydantic import BeforeValidator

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


def short_name(text: object) -> str:
    for short, names in zip(WEEKDAYS, _NAMES, strict=True):
        if str(text).strip().lower() in (short, *names):
            return short
    raise ValueError(f'"{text}" is not a weekday; use one of {", ".join(WEEKDAYS)}')


Weekday = Annotated[_ShortName, BeforeValidator(short_name)]
