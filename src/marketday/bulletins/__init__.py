"""Daily bulletins: `figures` computes them, `render` writes the text, and `build` stores it.

`stored` reads them, and `translate` puts a stored text into another language.
"""

from marketday.bulletins.render import for_market
from marketday.bulletins.translate import reword, wordings

__all__ = ["for_market", "reword", "wordings"]
