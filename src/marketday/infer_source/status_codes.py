"""Learns the code with which an API reports success, so that an error is not read as no rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from marketday.crawler.delivery import check_success
from marketday.errors import PageError
from marketday.infer_source.plan import RequestPlan
from marketday.infer_source.request_fields import edited
from marketday.infer_source.sampler import Sample
from marketday.paginators.indicators.metadata import NamedValue
from marketday.paginators.indicators.phrases import any_of

_FLAG = any_of("(?:is)?success|succeeded|ok")
_CODE = any_of("(?:result|ret|return|res|resp|response|rsp|status|err|error)(?:code|cd|no)")
_VAGUE_CODE = any_of("code|status|state|result|ret|rc|codigo|estado|kode|durum")
"""These may also be about the prices, such as a market's code, so their value must say success."""
_SUCCESS = any_of(r"(?:[a-z]+-?)?0+|1|[12]00+|true|ok|success(?:ful)?|[eé]xito|sucesso|sukses|成功")
_ENVELOPE = any_of("meta(?:data)?|status|result|response(?:header)?|head(?:er)?")


def with_success_code(plan: RequestPlan, others: Iterable[Sample] = ()) -> RequestPlan:
    """Set `request.success` if all JSON replies with rows, of the plan and `others`, agree."""
    seen = [page for page in (*plan.pages.values(), plan.past_end, *others) if page is not None]
    with_rows = [page for page in seen if page]
    if plan.request.success or plan.documents or not with_rows or with_rows[0].format != "json":
        return plan
    for code in _codes(with_rows[0]):
        if all(page.document.pick(code.pick) == code.text for page in with_rows):
            empty = [page for page in seen if not page and _has_no_known_error(page, plan)]
            texts = dict.fromkeys([code.text, *_usual_code(code, empty)])
            pattern = f"^(?:{'|'.join(map(re.escape, texts))})$"
            pick = code.pick.model_copy(update={"pattern": pattern})
            note = f"A good reply has {code} set to {' or '.join(texts)}. Any other is a failure."
            plan = replace(plan, request=edited(plan.request, success=pick))
            return plan.with_note("request.success", note)
    return plan


def _codes(page: Sample) -> Iterator[NamedValue]:
    """A flag comes first, because an API that has one may give its errors the usual code."""
    values = [
        value
        for value in page.values
        if value.kind == "key"
        and not value.pick.pattern
        and all(map(_ENVELOPE.fullmatch, value.parents))
    ]
    for names in (_FLAG, _CODE, _VAGUE_CODE):
        for value in (value for value in values if names.fullmatch(value.word)):
            is_code = names is _CODE and re.fullmatch(r"(?!false|null)[\w-]{1,12}", value.text)
            if is_code or _SUCCESS.fullmatch(value.text):
                yield value


def _usual_code(code: NamedValue, empty: Iterable[Sample]) -> list[str]:
    """Some APIs have another code for "no rows". One that was seen only once may be an error."""
    counts = Counter(page.document.pick(code.pick) for page in empty)
    return [text for text, count in counts.most_common(1) if text and count > 1]


def _has_no_known_error(page: Sample, plan: RequestPlan) -> bool:
    try:
        check_success(page.document, plan.request, has_rows=False)
    except PageError:
        return False
    return True
