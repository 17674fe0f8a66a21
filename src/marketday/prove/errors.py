"""What ends an attempt to prove a list."""


class ListChanged(Exception):
    """The list changed other than by growing on top, so unpublished pages no longer fit."""


class PageUnavailable(Exception):
    """A page that the whole proof rests on could not be had."""


class ResultsTruncated(PageUnavailable):
    """The site shows only a part of the rows that match."""
