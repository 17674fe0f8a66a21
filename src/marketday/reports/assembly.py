"""Assembles a report's document and its result from its figures."""

import shlex
from datetime import date

from marketday.config.reports import ReportSpec
from marketday.localized import translate
from marketday.read.notes import IncompleteNote
from marketday.reports import details
from marketday.reports.basis import Basis
from marketday.reports.document import Document, Section
from marketday.reports.figures import Figures
from marketday.reports.headline import Headline
from marketday.reports.omissions import gap_notes
from marketday.reports.period import ReportPeriod
from marketday.reports.result import PriceReport
from marketday.reports.sections import Sections
from marketday.reports.wording import Wording

_ITEM_NAMES = ("product", "spec", "unit", "currency", "trade")
_SUMMARY_KEYS = (
    *("period", "trade", "currency", "average", "cost", "change", "year_change"),
    *("rose", "fell", "unchanged", "missing", "filled"),
)


def assemble(
    spec: ReportSpec, figures: Figures, basis: Basis, open_until: date | None, notes: list[str]
) -> PriceReport:
    period, summary, language = figures.period, figures.summary, spec.language or "en"
    ranking, volumes = details.market_ranking(figures), details.volumes(figures)
    alerts = details.period_alerts(figures)

    vocabulary = figures.items.prices.loader.rules.vocabulary
    words = Wording(language, spec.by, vocabulary, names_trade=summary["trade"] is None)
    headline, sections = Headline(spec, figures, basis, words, open_until), Sections(figures, words)
    lead = headline.lead()
    parts = {
        "summary": sections.summary(lead, headline.basket_title),
        "movers": sections.movers(),
        "markets": sections.markets(ranking),
        "volumes": sections.volumes(volumes),
        "alerts": sections.alerts(alerts),
        "items": sections.all_items(),
        "basis": sections.basis(basis, notes, _command(spec, period, basis)),
    }
    shown = (Section(words(name), own) for name, part in parts.items() if (own := tuple(part)))
    document = Document(headline.title(), headline.subtitle(), language, period.last, tuple(shown))

    notes = [*notes, *gap_notes(basis)]
    names = figures.table.select("item", *_ITEM_NAMES)
    return PriceReport(
        **{key: summary[key] for key in _SUMMARY_KEYS},
        last=period.last,
        by=spec.by,
        title=document.title,
        headline=lead,
        days=basis.days_in(period)["date"].unique().sort().to_list(),
        held_back=basis.dates("held_back"),
        provisional=basis.dates("provisional"),
        sources=basis.sources,
        store_version=basis.store_version,
        complete=not (summary["missing"] or any(isinstance(n, IncompleteNote) for n in notes)),
        notes=[translate(text, language) for text in notes],
        items=figures.table.drop("item", "direction"),
        markets=ranking,
        volumes=volumes,
        alerts=names.join(alerts.rows, on="item", maintain_order="right").drop("item"),
        trend=figures.trend,
        document=document,
    )


def _command(spec: ReportSpec, period: ReportPeriod, basis: Basis) -> str:
    """It has no path, because the report is sent to other people."""
    given = spec.model_dump(
        include=ReportSpec.model_fields.keys() - {"template"}, exclude_defaults=True
    )
    options = {"by": spec.by, "date": period.first, **given, "at_version": basis.store_version}
    words = ["marketday", "report"]
    for name, values in options.items():
        flag = "--lang" if name == "language" else f"--{name.replace('_', '-')}"
        for value in values if isinstance(values, tuple) else [values]:
            words += [flag, str(value)]
    return " ".join(
        word if word.replace("-", "").isalnum() else shlex.quote(word) for word in words
    )
