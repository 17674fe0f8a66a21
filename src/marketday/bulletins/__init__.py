"""Daily bulletins, made from published days. Pure."""

from marketday.bulletins.figures import MarketFigures, figures, previous_days
from marketday.bulletins.render import Heading, Language, for_market, render

__all__ = [
    "Heading",
    "Language",
    "MarketFigures",
    "figures",
    "for_market",
    "previous_days",
    "render",
]
