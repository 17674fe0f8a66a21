"""How an analysis reports that it has no result."""

from marketday.errors import MarketdayError


class TooLittleHistory(MarketdayError):
    """The selection has too few prices for this analysis."""
