"""Price analysis: an index, movers, averages, seasons, alerts, forecasts and comparisons."""

from marketday.analysis.analyst import Analyst
from marketday.analysis.errors import TooLittleHistory

__all__ = ["Analyst", "TooLittleHistory"]
