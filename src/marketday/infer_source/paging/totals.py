"""Moved to `paginators.indicators`."""

from marketday.paginators.indicators.totals import *  # noqa: F403
