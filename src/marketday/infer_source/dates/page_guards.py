"""Patterns that reject an HTML page for a text that a good page of the site never has."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from marketday.extract import Document
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.request_fields import edited
from marketday.infer_source.sampler import visible_text


def absent_from(pages: Iterable[Document], patterns: Iterable[str]) -> list[str]:
    texts = [page.pick(visible_text()) or "" for page in pages]
    return [p for p in patterns if not any(re.search(p, text, re.IGNORECASE) for text in texts)]


def unless(patterns: Sequence[str]) -> str:
    """The start of a pattern that does not match a text with any of these."""
    return f"(?s)^(?!.*(?i:{'|'.join(patterns)}))" if patterns else "(?s)^"


def with_rejected(plan: RequestPlan, patterns: Sequence[str], what: str) -> RequestPlan:
    """Add to `request.success`, so that a crawl holds back a day whose page has such a text."""
    if not patterns:
        return plan
    old = plan.request.success
    rest = old.pattern.removeprefix("(?s)^") if old and old.pattern else "."
    request = edited(plan.request, success=visible_text(unless(patterns) + rest))
    note = f"{plan.notes.get('request.success', '')} A page that shows {what} is a failure."
    return replace(plan, request=request).with_note("request.success", note.strip())
