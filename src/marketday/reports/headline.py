"""A report's title and its first paragraph, in the wording of price bureaus."""

from dataclasses import dataclass
from datetime import date

from marketday.config.reports import ReportSpec
from marketday.reports.basis import FAILURES, Basis
from marketday.reports.document import format_cell
from marketday.reports.figures import KIND, Figures
from marketday.reports.wording import Wording

_MAX_TITLE_NAMES = 3


@dataclass(frozen=True, slots=True)
class Headline:
    spec: ReportSpec
    figures: Figures
    basis: Basis
    words: Wording
    open_until: date | None
    """The last day with prices, if more are due in the period."""

    def title(self) -> str:
        spec, words = self.spec, self.words
        if spec.title:
            return spec.title
        markets, subjects = self._markets, [*spec.category, *spec.product]
        if self.figures.costs:
            subjects = [self.basket_title]
        place = markets[0] if len(markets) == 1 else words.listed(spec.region, _MAX_TITLE_NAMES)
        subject = words.listed(subjects, _MAX_TITLE_NAMES) or words("any_subject")
        parts = words("between_title_parts").join(filter(None, (place, subject)))
        return (
            words(f"title_{spec.by}", subject=parts) if parts else words(f"title_{spec.by}_plain")
        )

    def subtitle(self) -> str:
        words, base = self.words, self.figures.items.prices.scope.real
        dates = words.period(self.figures.period)
        return (
            words("in_real_prices", dates=dates, month=words.day(base, "month")) if base else dates
        )

    def lead(self) -> str:
        words, summary = self.words, self.figures.summary
        level = self._cost() if self.figures.costs else self._average()
        gaps = sorted({day for gap in FAILURES for day in self.basis.dates(gap)})
        return words.sentences(
            [
                level,
                self._changes(),
                words("counts", count=summary["compared"], **self._counts)
                if summary["compared"]
                else None,
                words("filled", items=self._item_list("filled")) if summary["filled"] else None,
                words("open", last=words.day(self.open_until)) if self.open_until else None,
                words("lacks_days", days=words.day_list(gaps)) if gaps else None,
            ]
        )

    @property
    def basket_title(self) -> str:
        return (self.figures.costs and self.figures.costs.basket.title) or self.spec.basket or ""

    def _average(self) -> str:
        words, kinds = self.words, self.figures.summary_by(*KIND).drop_nulls("average")
        averages = [
            words(
                "average_of",
                count=kind["weighed"],
                trade=words(kind["trade"]),
                price=words.amount(kind["average"], words.unit(kind["currency"])),
            )
            for kind in kinds.iter_rows(named=True)
        ]
        if not averages:
            return words("no_average", count=self.figures.summary["item_count"], **self._context)
        return words("average", averages=words("between_averages").join(averages), **self._context)

    def _cost(self) -> str:
        words, summary = self.words, self.figures.summary
        basket = words("basket", title=self.basket_title, count=summary["item_count"])
        if summary["cost"] is None:
            return words(
                "no_cost", basket=basket, items=self._item_list("missing"), **self._context
            )
        cost = words.amount(summary["cost"], words.money(summary["currency"]))
        if summary["average"] is not None:
            per_kg = words.amount(summary["average"], words.unit(summary["currency"]))
            cost = words("cost_per_kg", cost=cost, per_kg=per_kg)
        trade = words(summary["trade"])
        return words("cost", basket=basket, trade=trade, cost=cost, **self._context)

    def _changes(self) -> str:
        words, summary = self.words, self.figures.summary
        known = [name for name in ("change", "year_change") if summary[name] is not None]
        if not known:
            return words("no_changes")
        moves = [words(f"moved_{name}", moved=words.moved(summary[name])) for name in known]
        subject = words("subject_cost" if summary["cost"] is not None else "subject_prices")
        text = words("changes", subject=subject, moves=words("between_moves").join(moves))
        unknown = (words(f"no_{name}") for name in ("change", "year_change") if name not in known)
        return words.sentences([text, *unknown])

    def _item_list(self, key: str) -> str:
        names = self.figures.summary[key]
        items = self.figures.table.iter_rows(named=True)
        return self.words.listed(
            self.words.item(item) for item in items if item["product"] in names
        )

    @property
    def _counts(self) -> dict[str, str]:
        summary = self.figures.summary
        return {key: format_cell(summary[key], "count") for key in ("rose", "fell", "unchanged")}

    @property
    def _context(self) -> dict[str, str]:
        words, markets = self.words, self._markets
        when = words(f"when_{self.spec.by}", dates=words.period(self.figures.period))
        where = words("in_markets", count=len(markets))
        if len(markets) == 1:
            where = words("at_market", market=markets[0])
        return {"when": when, "where": where if markets else ""}

    @property
    def _markets(self) -> list[str]:
        return sorted(self.figures.current_means["market"].unique())
