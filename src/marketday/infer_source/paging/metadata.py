"""Moved to `paginators.indicators`."""

from marketday.paginators.indicators.metadata import *  # noqa: F403
