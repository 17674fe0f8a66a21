"""How messages from the dashboard and the API name an option. See `marketday.option_names`."""

_PARAMETERS = {"start": "from", "end": "to"}
"""The query parameters whose names differ from their Python arguments."""
_FLAGS = {"store": "--store", "rebuild": "--rebuild", "to": "-o"}
"""Options that no request can set. A message about them is for whoever runs the server."""


def as_query_parameter(name: str, value: object) -> str:
    """Spell the Python argument `start` as `from`, and `by="day"` as `by=day`."""
    if name in _FLAGS:
        return _FLAGS[name]
    parameter = _PARAMETERS.get(name, name)
    if isinstance(value, bool):
        value = str(value).lower()
    return f"`{parameter}`" if value is None else f"`{parameter}={value}`"
