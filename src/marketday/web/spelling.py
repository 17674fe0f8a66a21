"""How messages from the dashboard and the API name an option. See `marketday.option_names`."""

from marketday.localized import LANGUAGES, localized
from marketday.web.i18n import translator_for

_PARAMETERS = {"start": "from", "end": "to"}
"""The query parameters whose names differ from their Python arguments."""
_FLAGS = {"store": "--store", "rebuild": "--rebuild", "to": "-o"}
"""Options that no request can set. A message about them is for whoever runs the server."""
_CONTROLS = {
    **{name: name for name in ("source", "market", "region", "product", "category", "within")},
    "start": "from",
    "end": "as_of",
    "over": "change_over",
    "currency": "currency",
    "real": "real",
}
"""The key of the label of each option's control."""


def as_query_parameter(name: str, value: object) -> str:
    """Spell the Python argument `start` as `from`, and `by="day"` as `by=day`."""
    if name in _FLAGS:
        return _FLAGS[name]
    parameter = _PARAMETERS.get(name, name)
    if isinstance(value, bool):
        value = str(value).lower()
    return f"`{parameter}`" if value is None else f"`{parameter}={value}`"


def as_page_control(name: str, value: object) -> str:
    """Spell the Python argument `end` as the label of its field, “As of”."""
    if not (key := f"by_{value}" if name == "by" and value else _CONTROLS.get(name)):
        return as_query_parameter(name, value)
    return localized({language: f"“{translator_for(language)(key)}”" for language in LANGUAGES})
