"""Signs that a page is not the whole of its list. Each continues "the page …"."""

from collections.abc import Iterator

from marketday.infer_source.paging import json_scalars, phrases, totals
from marketday.infer_source.paging.totals import Count
from marketday.infer_source.sampler import Sample


def of_more(sample: Sample) -> str | None:
    # A list of one page often keeps its pager.
    if any(_says_it_is_all(count, sample) for count in totals.declared(sample)):
        return None
    return declared_more(sample) or next(_ways_on(sample), None)


def declared_more(sample: Sample) -> str | None:
    for key, _, value, is_sure in totals.declared(sample):
        if is_sure and key == "total" and value > len(sample):
            return f"declares {value:,} rows, and shows {len(sample):,}"
        if is_sure and key == "pages" and value > 1:
            return f"is one of {value:,}"
    return None


def _says_it_is_all(count: Count, sample: Sample) -> bool:
    may_be_the_pages_own = sample.format == "json" and "total" not in str(count.pick).lower()
    is_whole = count.key == "total" and count.value == len(sample) and not may_be_the_pages_own
    is_only = count.key == "pages" and count.value == 1
    return count.is_sure and (is_whole or is_only) and not _contradicted(sample)


def _contradicted(sample: Sample) -> bool:
    """By a link to a second page, or by a number of pages."""
    return any(c.number and c.number > 1 for c in sample.controls) or any(
        c.is_sure and c.key == "pages" and c.value > 1 for c in totals.declared(sample)
    )


def _ways_on(sample: Sample) -> Iterator[str]:
    for control in sample.controls:
        leads_on = control.script or control.url not in (None, sample.url)
        is_an_end = control.role in ("first", "last") or control.number == 1
        if leads_on and control.is_worded and not is_an_end:
            yield "has a pager"
    for path, text in (
        json_scalars.in_json(sample.document).items() if sample.format == "json" else ()
    ):
        is_set = text not in ("", "false", "0", "-1")
        if is_set and phrases.MORE.fullmatch(phrases.letters(json_scalars.path_name(path))):
            yield f'has a "{path}"'
