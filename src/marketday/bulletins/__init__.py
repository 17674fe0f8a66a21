"""Daily bulletins: `figures` computes them, `render` writes the text, and `build` stores it."""

from marketday.bulletins.render import for_market

__all__ = ["for_market"]
