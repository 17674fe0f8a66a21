"""Moved to `paginators.indicators`."""

from marketday.paginators.indicators.signs import *  # noqa: F403
