"""Moved to `paginators.indicators`."""

from marketday.paginators.indicators.phrases import *  # noqa: F403
