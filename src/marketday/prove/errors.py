"""The errors that end an attempt to prove a list."""


class ListChanged(Exception):
    """The list changed, so the pages read so far may not fit together. The attempt restarts.

    The message says how the change was noticed.
    """


class PageUnavailable(Exception):
    """A page that the whole proof depends on failed. The requested days are held back."""


class ResultsTruncated(PageUnavailable):
    """The site returns only some of the matching rows. A shorter range of days may work."""
