"""Exchange rates, and the conversion of prices to another currency."""
