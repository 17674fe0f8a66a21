"""Moved to `paginators.indicators`."""

from marketday.paginators.indicators.markers import *  # noqa: F403
