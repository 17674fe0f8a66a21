"""A report's title and its first paragraph, in the wording of price bureaus."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from marketday.analysis.items import KIND
from marketday.config.reports import ReportSpec
from marketday.reports.basis import FAILURES, Basis
from marketday.reports.document import format_cell
from marketday.reports.figures import Figures
from marketday.reports.wording import Wording, capitalized

_MAX_TITLE_NAMES = 3
_COMPARED = {"change": "compared", "year_change": "year_compared"}
"""Each change, and the key for its number of items."""
_MOST, _FEW = 2 / 3, 1 / 2
"""Shares of the items, and of the usual days or markets."""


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
        dates, month = self.words.period(self.figures.period), self._real_month
        return self.words("in_real_prices", dates=dates, month=month) if month else dates

    def lead(self) -> str:
        words, summary, kinds = self.words, self.figures.summary, self.figures.summary_by(*KIND)
        subject = "cost" if summary["cost"] is not None else "prices"
        sentences = [
            self._cost() if self.figures.costs else self._average(),
            words("real", month=self._real_month) if self._real_month else None,
            self._changes("changes", summary, words(f"subject_{subject}")),
            self._unknown_changes(),
        ]
        for kind in kinds.iter_rows(named=True) if len(kinds) > 1 else ():
            sentences.append(self._changes("changes_of_kind", kind, self._kind_name(kind)))
        if summary["compared"] > 1:
            sentences.append(words("counts", count=summary["compared"], **self._counts))
        return words.sentences([*sentences, *self._cautions()])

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
            nowhere = {"where": words("in_any_market")} if len(self._markets) > 1 else {}
            items = self._item_list(summary["missing"])
            return words("no_cost", basket=basket, items=items, **self._context | nowhere)
        cost = words.amount(summary["cost"], words.money(summary["currency"]))
        if summary["average"] is not None:
            per_kg = words.amount(summary["average"], words.unit(summary["currency"]))
            cost = words("cost_per_kg", cost=cost, per_kg=per_kg)
        trade = words(summary["trade"])
        return words("cost", basket=basket, trade=trade, cost=cost, **self._context)

    def _changes(self, key: str, summary: Mapping[str, Any], subject: str) -> str | None:
        """A change that leaves out much, or any item of a basket, says how many items it has."""
        words, total = self.words, summary["item_count"]
        known = [name for name in _COMPARED if summary[name] is not None]
        directions = {words.direction(summary[name]) for name in known}
        parts: list[str] = []
        for name in known:
            form = "again" if parts and len(directions) == 1 else "first"
            part = words(f"moved_{name}", moved=words.moved(summary[name], form))
            if (count := summary[_COMPARED[name]]) < total * (1 if self.figures.costs else _MOST):
                part = words("moved_some", moved=part, count=count, total=total)
            parts.append(part)
        moves = words("between_moves").join(parts)
        return capitalized(words(key, subject=subject, moves=moves)) if parts else None

    def _unknown_changes(self) -> str | None:
        unknown = [name for name in _COMPARED if self.figures.summary[name] is None]
        return self.words("no_changes" if unknown[1:] else f"no_{unknown[0]}") if unknown else None

    def _kind_name(self, kind: Mapping[str, Any]) -> str:
        words, trade = self.words, self.words(kind["trade"])
        if self.figures.summary["currency"] or not kind["currency"]:
            return words("subject_trade", trade=trade)
        return words("subject_kind", trade=trade, money=words.money(kind["currency"]))

    def _cautions(self) -> Iterator[str]:
        """What a reader must know before quoting the figures."""
        words, figures = self.words, self.figures
        if figures.summary["filled"]:
            yield words("filled", items=self._item_list(figures.summary["filled"]))
        if figures.replaced:
            yield words("replaced", items=self._item_list(figures.replaced))
        if self.open_until:
            yield words("open", last=words.day(self.open_until))
        failed = (days for (gap, _), days in self.basis.gaps.items() if gap in FAILURES)
        if gaps := sorted(set[date]().union(*failed)):
            yield words("lacks_days", days=words.day_list(gaps))
        for period, name in zip(self.basis.periods, ("this", "previous", "last_year"), strict=True):
            days = self.basis.days_in(period)["date"].n_unique()
            is_explained = name == "this" and self.open_until
            if 0 < days < figures.most_days * _FEW and not is_explained:
                yield words("few_days", count=days, which=words(f"{period.by}_{name}"))
        now, before = len(self._markets), figures.previous_markets
        if now < before * _FEW:
            yield words("few_markets", now=now, before=before)

    def _item_list(self, names: Sequence[str]) -> str:
        items = self.figures.table.filter(pl.col("product").is_in(names))
        return self.words.listed(map(self.words.item, items.to_dicts()))

    @property
    def _real_month(self) -> str | None:
        base = self.figures.items.prices.scope.real
        return self.words.day(base, "month") if base else None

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
        return {"when": when, "where": where}

    @property
    def _markets(self) -> list[str]:
        return sorted(self.figures.current_means["market"].unique())
