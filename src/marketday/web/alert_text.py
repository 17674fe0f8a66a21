"""Explains an alert in one sentence."""

from marketday.analysis.anomalies import SPIKE_DAYS
from marketday.read.series import unit_label
from marketday.web import i18n
from marketday.web.i18n import Translator
from marketday.web.queries import RowDict


def explain(alert: RowDict, tr: Translator) -> str:
    """`alert` is a row of `Analyst.alerts`."""
    price, expected = alert["price"], alert["expected"]
    return tr(
        "explain_" + (alert["level"] if alert["method"] == "spike" else alert["method"]),
        date=i18n.period(alert["date"], "day" if alert["method"] == "spike" else "month"),
        price=f"{i18n.price(price)} {unit_label(alert['currency'], alert['unit'])}".strip(),
        expected=i18n.price(expected),
        distance=f"{abs(price / expected - 1):,.0%}" if (expected or 0) > 0 else i18n.MISSING,
        score=i18n.level(alert["score"]),
        days=SPIKE_DAYS,
    )
