"""Moved to `paginators.indicators`."""

from marketday.paginators.indicators.controls import *  # noqa: F403
