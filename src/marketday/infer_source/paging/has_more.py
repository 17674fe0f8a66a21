"""Evidence that a list has more than one page, as text that continues "The page …"."""

from collections.abc import Iterator

from marketday.infer_source.paging import phrases
from marketday.infer_source.paging.json_scalars import last_key, scalars_by_path
from marketday.infer_source.paging.totals import DeclaredCount, declared_counts
from marketday.infer_source.sampler import Sample


def find_evidence(sample: Sample) -> str | None:
    # Many sites show a pager even when the list has one page.
    if any(_means_single_page(count, sample) for count in declared_counts(sample)):
        return None
    return evidence_in_counts(sample) or next(_evidence_in_controls(sample), None)


def evidence_in_counts(sample: Sample) -> str | None:
    for key, _, value, is_reliable in declared_counts(sample):
        if is_reliable and key == "total" and value > len(sample):
            return f"declares {value:,} rows and shows {len(sample):,}"
        if is_reliable and key == "pages" and value > 1:
            return f"is one of {value:,}"
    return None


def _means_single_page(count: DeclaredCount, sample: Sample) -> bool:
    # In JSON, a key such as "count" may be the number of rows on this page only.
    may_be_page_size = sample.format == "json" and "total" not in str(count.pick).lower()
    has_all_rows = count.key == "total" and count.value == len(sample) and not may_be_page_size
    is_only_page = count.key == "pages" and count.value == 1
    return count.is_reliable and (has_all_rows or is_only_page) and not _shows_second_page(sample)


def _shows_second_page(sample: Sample) -> bool:
    return any(c.number and c.number > 1 for c in sample.controls) or any(
        c.is_reliable and c.key == "pages" and c.value > 1 for c in declared_counts(sample)
    )


def _evidence_in_controls(sample: Sample) -> Iterator[str]:
    """A pager's link to another page, or a JSON flag such as "hasMore"."""
    for control in sample.controls:
        leads_elsewhere = control.script or control.url not in (None, sample.url)
        is_first_or_last = control.role in ("first", "last") or control.number == 1
        if leads_elsewhere and control.has_label and not is_first_or_last:
            yield "has a pager"
    for path, text in scalars_by_path(sample.document).items() if sample.format == "json" else ():
        is_set = text not in ("", "false", "0", "-1")
        if is_set and phrases.HAS_MORE.fullmatch(phrases.letters_only(last_key(path))):
            yield f'has the key "{path}"'
