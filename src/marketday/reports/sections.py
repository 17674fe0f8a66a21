"""Puts a report's figures into the paragraphs, tables and charts of its sections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from marketday.analysis import seasons
from marketday.analysis.items import KIND
from marketday.read.series import change
from marketday.reports.basis import GAPS, Basis
from marketday.reports.details import Alerts
from marketday.reports.document import (
    BarChart,
    Block,
    Cell,
    CommentBox,
    Kind,
    Line,
    LineChart,
    Paragraph,
    Table,
    format_cell,
)
from marketday.reports.figures import Figures
from marketday.reports.wording import Wording, capitalized

_MAX_MOVERS = 8
_MAX_NAMED_MOVERS = 3
_MAX_ROWS = 12
"""In a table of markets, volumes or alerts."""
_OTHER_MARKETS = "\N{NO-BREAK SPACE}†"
_FILLED = "\N{NO-BREAK SPACE}*"
_ITEM_COLUMNS: dict[str, Kind] = {
    "category": "text",
    "item": "text",
    "unit": "text",
    "quantity": "count",
    "markets": "count",
    "now": "price",
    "compared_price": "price",
    "before": "price",
    "change": "change",
    "year_before": "price",
    "year_change": "change",
}

Row = dict[str, Any]


@dataclass(frozen=True)
class Sections:
    figures: Figures
    words: Wording

    def summary(self, lead: str, basket_title: str) -> Iterator[Block]:
        words, summary = self.words, self.figures.summary
        yield Paragraph(lead, "lead")
        counts = {key: summary[key] for key in ("item_count", "compared", "year_compared")}
        yield Paragraph(words("method_basket" if basket_title else "method", **counts), "note")
        if chart := self._trend(basket_title):
            yield chart
        if len(groups := self.figures.summary_by(*KIND, "category")) > 1:
            yield self._groups(groups)
        yield CommentBox(words("comment"), words("comment_prompt"))

    def movers(self) -> Iterator[Block]:
        words, moved = self.words, pl.col("change")
        rises = self.figures.table.filter(direction=1).sort(-moved, "item").head(_MAX_MOVERS)
        falls = self.figures.table.filter(direction=-1).sort(moved, "item").head(_MAX_MOVERS)
        if not len(both := pl.concat([rises, falls.reverse()])):
            return
        lists = {"rises": rises.to_dicts(), "falls": falls.to_dicts()}
        yield Paragraph(words.sentences(self._movers_sentence(*each) for each in lists.items()))
        labels = tuple(map(words.item, both.to_dicts()))
        yield BarChart(words("movers_chart"), labels, tuple(both["change"]))
        columns = words.columns(
            item="text", unit="text", before="price", now="price", change="change"
        )
        for name, items in lists.items():
            rows = tuple(
                (
                    *self._names(item, "compared_price"),
                    item["before"],
                    item["compared_price"],
                    item["change"],
                )
                for item in items
            )
            if rows:
                is_marked = any(_has_other_markets(item, "compared_price") for item in items)
                yield Table(words(name), columns, rows, words("movers_note") if is_marked else "")

    def markets(self, ranking: pl.DataFrame) -> Iterator[Block]:
        words, has_cost = self.words, bool(ranking["cost"].count())
        for (trade, currency), own in ranking.group_by(KIND, maintain_order=True):
            dearest, cheapest = own.row(0, named=True), own.row(-1, named=True)
            gap = (1 + dearest["premium"]) / (1 + cheapest["premium"]) - 1
            ends = {"dearest": dearest["market"], "cheapest": cheapest["market"]}
            kind = {"trade": words(trade), "count": len(own)}
            shown = format_cell(gap, "change")
            key = "markets_differ" if shown.startswith("+") else "markets_level"
            yield Paragraph(words(key, gap=shown.removeprefix("+"), **ends, **kind))
            notes = [words("markets_note_cost" if has_cost else "markets_note")]
            if len(own) > _MAX_ROWS:
                own = pl.concat([own.head(_MAX_ROWS // 2), own.tail(_MAX_ROWS // 2)])
                notes.append(words("markets_shown", shown=_MAX_ROWS // 2, **kind))
            kinds: dict[str, Kind] = {"cost": "price"} if has_cost else {"items": "count"}
            columns = words.columns(market="text", **kinds, premium="change")
            if has_cost and currency:
                notes.append(words("in_money", money=words.money(currency)))
            rows = tuple(own.select("market", *kinds, "premium").rows())
            yield Table(words("markets_table", **kind), columns, rows, words.sentences(notes))

    def volumes(self, volumes: pl.DataFrame) -> Iterator[Block]:
        if volumes.is_empty():
            return
        words, details = self.words, [c for c in ("source", "unit") if volumes[c].n_unique() > 1]
        if not details:
            now, before = pl.col("compared_volume").sum(), pl.col("before").sum()
            moved = volumes.select(pl.when(before > 0).then(change(now, before))).item()
            total = words("volume", volume=format_cell(float(volumes["volume"].sum()), "count"))
            trend = None if moved is None else words("volume_moved", moved=words.moved(moved))
            yield Paragraph(words.sentences([total, trend]))
        rows = tuple(
            (
                words.item(row | {"spec": words.listed(filter(None, map(row.get, details)))})
                + _OTHER_MARKETS * (row["compared_volume"] not in (None, row["volume"])),
                *(row["before"], row["volume"], row["change"]),
            )
            for row in volumes.head(_MAX_ROWS).iter_rows(named=True)
        )
        columns = words.columns(item="text", before="count", now="count", change="change")
        is_marked = any(str(row[0]).endswith(_OTHER_MARKETS) for row in rows)
        blank = int(volumes["blank_days"].sum())
        notes = [
            words("volumes_note"),
            words("volumes_blank", count=blank) if blank else None,
            self._shown(len(volumes)),
            words("volumes_mark") * is_marked,
        ]
        yield Table(words("volumes_table"), columns, rows, words.sentences(notes))

    def alerts(self, found: Alerts) -> Iterator[Block]:
        yield from self._alerts(found)
        if found.lacks_index:
            yield Paragraph(self.words("alerts_no_index"))

    def all_items(self) -> Iterator[Block]:
        words, table = self.words, self.figures.table
        units = {words.unit(item["currency"], item["unit"]) for item in self._items}
        shown = {
            "category": table["category"].n_unique() > 1,
            "unit": len(units) > 1,
            "quantity": bool(self.figures.costs),
            "markets": len(self._market_names) > 1,
            "compared_price": any(_has_other_markets(i, "compared_price") for i in self._items),
        }
        kinds = {name: kind for name, kind in _ITEM_COLUMNS.items() if shown.get(name, True)}
        rows, filled = [], self.figures.summary["filled"]
        for item in self._items:
            name, unit = self._names(item, "year_compared_price")
            name += _FILLED * (item["product"] in filled)
            category = item["category"] and capitalized(item["category"])
            cells = item | {"category": category, "item": name, "unit": unit, "now": item["price"]}
            rows.append(tuple(cells[column] for column in kinds))
        is_marked = any(_has_other_markets(item, "year_compared_price") for item in self._items)
        notes = [
            words("in_unit", unit=min(units)) if units != {""} and not shown["unit"] else None,
            words("items_note") * any(None in row for row in rows),
            words("items_markets") * shown["markets"],
            words("items_compared") * shown["compared_price"],
            words("items_mark") * is_marked,
            words("items_filled") if filled else None,
        ]
        columns, note = words.columns(**kinds), words.sentences(notes)
        yield Table(words("items_table"), columns, tuple(rows), note, words("items"))

    def basis(self, basis: Basis, notes: Sequence[str], command: str) -> Iterator[Block]:
        words, rows = self.words, []
        for period, name in zip(basis.periods, ("now", "before", "year_before"), strict=True):
            days = basis.days_in(period)
            counts = days["date"].n_unique(), days["market"].n_unique()
            rows.append((words.heading(name), words.period(period), *counts))
        columns = words.columns(period="text", dates="text", days="count", markets="count")
        covered = sorted(basis.days_in(basis.periods[0])["date"].unique())
        gaps = [
            words(f"gap_{gap}", source=source, days=words.day_list(days))
            for gap in GAPS
            for (kind, source), days in basis.gaps.items()
            if kind == gap
        ]
        yield Paragraph(
            words.sentences(
                [
                    words(
                        "sources",
                        sources=words.listed(basis.sources, 100),
                        count=len(basis.sources),
                    ),
                    words("covered", days=words.day_list(covered)) if covered else None,
                    *(gaps or [words("no_gaps")]),
                ]
            )
        )
        yield Table(words("basis_table"), columns, tuple(rows))
        yield from (Paragraph(words.note(note), "note") for note in notes)
        yield Paragraph(words("again", version=basis.store_version), "note")
        yield Paragraph(command, "code")

    def _trend(self, basket_title: str) -> LineChart | None:
        words, trend, summary = self.words, self.figures.trend, self.figures.summary
        in_money = summary["cost"] and not summary["filled"] and self.figures.has_constant_members
        scale = summary["cost"] / 100 if in_money else 1
        scaled = trend.with_columns((pl.col(pl.Float64) * scale).round(4))
        roles: dict[str, Any] = {"level": "current", "last_year": "last_year", "normal": "normal"}
        lines = tuple(
            Line(words(f"line_{name}"), tuple(scaled[name]), role)
            for name, role in roles.items()
            if trend[name].count()
        )
        if sum(trend[name].count() for name in roles) < 2:
            return None
        normal = words("normal_note", years=seasons.YEARS) if trend["normal"].count() else None
        return LineChart(
            words("trend_basket", title=basket_title) if basket_title else words("trend"),
            words.money(summary["currency"]) if in_money else words("trend_unit"),
            tuple(words.day(first, f"label_{words.by}") for first in trend["period"]),
            lines,
            words.sentences([None if in_money else words("trend_note"), normal]),
        )

    def _groups(self, groups: pl.DataFrame) -> Table:
        words, differs = self.words, [c for c in (*KIND, "category") if groups[c].n_unique() > 1]
        kinds: dict[str, Kind] = {"item_count": "count", "average": "price", "change": "change"}
        kinds |= {"year_change": "change", "rose": "count", "fell": "count", "unchanged": "count"}
        rows = []
        for group in groups.iter_rows(named=True):
            names = {
                "trade": words(group["trade"]),
                "currency": words.money(group["currency"]),
                "category": group["category"] or words("other_category"),
            }
            name = words("between_details").join(names[column] for column in differs)
            rows.append((capitalized(name), *(group[column] for column in kinds)))
        unit = words.unit(self.figures.summary["currency"])
        columns = words.columns(group="text", **kinds)
        return Table(words("groups_table"), columns, tuple(rows), words("groups_note", unit=unit))

    def _movers_sentence(self, name: str, items: Sequence[Row]) -> str:
        words, named = self.words, [self._mover(item) for item in items[:_MAX_NAMED_MOVERS]]
        listed = words("between_movers").join(named)
        return words(f"{name}_named", count=len(items), items=listed) if named else ""

    def _mover(self, item: Row) -> str:
        """A change that is too small to show in the two prices gives them more decimals."""
        words, prices = self.words, (item["before"], item["compared_price"])
        before, now = (
            format_cell(price, "price") if _print_differently(*prices) else f"{price:,.4f}"
            for price in prices
        )
        return words(
            "mover_compared" if _has_other_markets(item, "compared_price") else "mover",
            item=words.item(item),
            moved=words.moved(item["change"]),
            before=before,
            price=words("amount", number=now, unit=self._names(item)[1]).strip(),
        )

    def _alerts(self, found: Alerts) -> Iterator[Block]:
        words, alerts = self.words, found.rows
        if not found.judged:
            yield Paragraph(words("alerts_unknown"))
            return
        skipped = self.figures.current_means["series"].n_unique() - found.judged
        unjudged = words("alerts_skipped", count=skipped) if skipped > 0 else None
        if alerts.is_empty():
            yield Paragraph(words.sentences([words("alerts_none"), unjudged]))
            return
        levels = alerts.group_by("level", maintain_order=True).len().rows()
        counts = (words("alert_count", level=words(f"level_{name}"), count=n) for name, n in levels)
        total = words("alerts_found", count=len(alerts), levels=words.listed(counts))
        yield Paragraph(words.sentences([total, unjudged]))
        kinds: dict[str, Kind] = {"item": "text", "unit": "text", "market": "text", "date": "text"}
        kinds |= {"level": "text", "price": "price", "expected": "price"}
        if len(self._market_names) == 1:
            del kinds["market"]
        if "spike" not in alerts.head(_MAX_ROWS)["method"]:
            del kinds["date"]
        cells = (self._alert(alert) for alert in alerts.head(_MAX_ROWS).iter_rows(named=True))
        rows = tuple(tuple(row[name] for name in kinds) for row in cells)
        methods = (words(f"about_{name}") for name in alerts["method"].unique().sort())
        note = words.sentences([self._shown(len(alerts)), *methods])
        yield Table(words("alerts_table"), words.columns(**kinds), rows, note)

    def _alert(self, alert: Row) -> dict[str, Cell]:
        words, is_daily = self.words, alert["method"] == "spike"
        name, unit = self._names(self._items[alert["item"]])
        day = words.day(alert["date"], "md") if is_daily else words("whole_month")
        level = words(f"level_{alert['level']}")
        return alert | {"item": name, "unit": unit, "date": day, "level": level}

    def _names(self, item: Row, compared: str = "price") -> tuple[str, str]:
        """An item's name and unit. It is marked if its `compared` price is not its whole price."""
        mark = _OTHER_MARKETS * _has_other_markets(item, compared)
        return self.words.item(item) + mark, self.words.unit(item["currency"], item["unit"])

    def _shown(self, count: int) -> str:
        return self.words("shown", shown=_MAX_ROWS, count=count) if count > _MAX_ROWS else ""

    @cached_property
    def _items(self) -> list[Row]:
        return self.figures.table.to_dicts()

    @cached_property
    def _market_names(self) -> set[str]:
        return set(self.figures.current_means["market"])


def _has_other_markets(item: Row, compared: str) -> bool:
    return item[compared] is not None and _print_differently(item["price"], item[compared])


def _print_differently(one: float | None, other: float | None) -> bool:
    return format_cell(one, "price") != format_cell(other, "price")
