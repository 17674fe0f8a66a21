"""Consumer price indices, and the conversion of prices to one month's money."""
