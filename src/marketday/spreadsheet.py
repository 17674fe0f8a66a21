"""How a spreadsheet names its columns."""


def column_letters(position: int) -> str:
    """A for 0, and AA for 26."""
    before, last = divmod(position, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)
