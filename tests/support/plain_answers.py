"""A generated store of overlapping sources, and its answers by plain loops over `export`.

Nothing here uses marketday's own series, precedence or analyses.
"""

import csv
import io
import json
import math
import random
from collections import defaultdict
from datetime import date, timedelta
from statistics import fmean, median
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from marketday import Workspace

PRECEDENCE = ["veg", "fruit", "portal", "states"]
ALIASES = {"城南批发市场": "城南"}
KILOGRAMS = {"斤": 0.5, "元/斤": 0.5, "公斤": 1, "kg": 1, "quintal": 100}
COLUMNS = ("date", "state", "market", "product", "spec", "unit", "low", "avg", "high", "currency")


def build(folder):
    """Fruit and vegetables at one market, a portal that overlaps both, and a monthly source."""
    rng, files = random.Random(16), defaultdict(list)

    def add(source, day, region, market, product, spec, unit, price, currency="CNY"):
        price = round(price * rng.uniform(0.9, 1.1), 2)
        low, high = round(price * 0.8, 2), round(price * 1.2, 2)
        files[source].append([day, region, market, product, spec, unit, low, price, high, currency])

    for day in (date(2024, 1, 1) + timedelta(n) for n in range(100)):
        unit, scale = ("斤", 0.5) if day < date(2024, 3, 20) else ("公斤", 1)
        if day.weekday() < 6 and day < date(2024, 4, 8):
            for _origin in range(2):
                add("veg", day, "", "城南", "西红柿", "", unit, 6 * scale)
            add(
                "veg",
                day,
                "",
                "城南",
                "黄瓜",
                "",
                unit,
                (12 if day == date(2024, 4, 2) else 4) * scale,
            )
            add("veg", day, "", "城南", "黄瓜", "零售", unit, 7 * scale)
        add("fruit", day, "", "城南", "苹果", "富士", "kg", 9)
        add("fruit", day, "", "城南", "苹果", "富士", "10 kg box", 70)
        for market in ("城南批发市场", "城北"):
            add("portal", day, "江苏", market, "西红柿", "none", "元/斤", 3.3)
            add(
                "portal",
                day,
                "江苏",
                market,
                "Garlic" if day.day % 2 else "GARLIC",
                "-",
                "元/斤",
                5,
            )
    files["veg"][40][6] = 999  # a low price above the high one
    for month in range(52):
        day = date(2020, 1, 15) + relativedelta(months=month)
        for region, level in (("Rajasthan", 2500), ("Uttar Pradesh", 1300)):
            add("states", day, region, "Fatehpur", "Onion", "", "quintal", level + 5 * month, "INR")
        files["states"].append([day, "Goa", "Mapusa", "Salt", "", "kg", 9, 9, 9, "INR"])
    aliases = "".join(f'"{alias}" = "{name}"\n' for alias, name in ALIASES.items())
    settings = f"precedence = {json.dumps(PRECEDENCE)}\n[markets]\n{aliases}"
    (folder / "marketday.toml").write_text(settings, encoding="utf-8")
    workspace = Workspace(folder / "store", folder=folder)
    for source, rows in files.items():
        with (folder / f"{source}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([COLUMNS, *rows])
        assert workspace.import_files(folder / f"{source}.csv", source=source).complete
    return workspace


class Series(NamedTuple):
    market: str
    region: str
    product: str
    spec: str
    unit: str

    @classmethod
    def of(cls, row):
        """From a row of the API, which has the series' latest names."""
        return cls(row["market"], row["region"], row["product"].lower(), row["spec"], row["unit"])


class PlainAnswers:
    def __init__(self, workspace, end=None, source=None):
        workspace.export(exported := io.BytesIO(), format="jsonl")
        self.exported = rows = [json.loads(line) for line in exported.getvalue().splitlines()]
        regions, best = defaultdict(set), {}
        for row in rows:
            row["market"] = ALIASES.get(row["market"], row["market"])
            row["date"] = date.fromisoformat(row["date"])
            regions[row["market"]] |= {row["region"]} - {None}
        rows = [r for r in rows if source in (None, r["source"]) and r["date"] <= (end or date.max)]

        def claim(row):
            return (
                row["market"],
                row["region"],
                row["date"],
                row["spec"] == "零售",
                row["commodity"],
            )

        for row in sorted(rows, key=lambda row: PRECEDENCE.index(row["source"])):
            row["region"] = row["region"] or next(iter(regions[row["market"]]), None)
            best.setdefault(claim(row), row["source"])
        self.quotes = [row for row in rows if best[claim(row)] == row["source"]]
        self.days, self.commodities = self._daily_prices()

    def _daily_prices(self):
        grouped, days, commodities = defaultdict(list), {}, {}
        for row in sorted(self.quotes, key=lambda row: row["date"]):
            if "low_above_high" not in row["flags"]:
                spec = None if row["spec"] in ("none", "-") else row["spec"]
                package = None if row["unit"] in KILOGRAMS else row["unit"]
                grouped[row["market"], row["region"], row["product"].lower(), spec, package].append(
                    row
                )
        for (*names, _), rows in grouped.items():
            series, by_day = Series(*names, rows[-1]["unit"]), defaultdict(list)
            for row in rows:
                factor = KILOGRAMS.get(series.unit, 1) / KILOGRAMS.get(row["unit"], 1)
                by_day[row["date"]].append(float(row["avg"]) * factor)
            days[series] = {day: fmean(prices) for day, prices in by_day.items()}
            commodities[series] = rows[-1]["commodity"]
        return days, commodities

    def means(self, by):
        found = {}
        for series, days in self.days.items():
            periods = defaultdict(list)
            for day, price in days.items():
                periods[
                    day.replace(day=1) if by == "month" else day - timedelta(day.weekday())
                ].append(price)
            found[series] = {period: fmean(prices) for period, prices in periods.items()}
        return found

    def change(self, series, over):
        """The earlier day and the change up to the series' last day, or None."""
        days = self.days[series]
        last, tolerance = max(days), {"day": 13, "week": 3, "month": 10, "year": 20}[over]
        target = last - relativedelta(**{f"{over}s": 1})
        near = [day for day in days if day < last and abs((day - target).days) <= tolerance]
        since = min(near, key=lambda day: (abs(day - target), day), default=None)
        return since and (since, days[last] / days[since] - 1)

    def index(self, market):
        """GEKS-Jevons by month, for up to 13 months."""
        means = [own for series, own in self.means("month").items() if series.market == market]
        months = sorted({month for own in means for month in own})

        def jevons(a, b):
            return fmean(math.log(own[b] / own[a]) for own in means if a in own and b in own)

        return {
            month: 100 * math.exp(fmean(jevons(months[0], k) + jevons(k, month) for k in months))
            for month in months
        }

    def per_kg(self, commodity):
        """Each wholesale series' last price, if it is within a week of the newest."""
        own = {
            series: days
            for series, days in self.days.items()
            if self.commodities[series] == commodity and series.spec != "零售"
        }
        newest = max(max(days) for days in own.values())
        return {
            series: days[max(days)] / KILOGRAMS[series.unit]
            for series, days in own.items()
            if (newest - max(days)).days < 7
        }

    def normal_year(self, series):
        months = self.means("month")[series]
        year = max(months).year
        return {
            n: median(p for m, p in months.items() if m.month == n and year - 5 <= m.year < year)
            for n in range(1, 13)
        }

    def usual_price(self, series, day):
        """The median of the 30 days before, as a geometric one."""
        days = self.days[series]
        return math.exp(median(math.log(p) for d, p in days.items() if 0 < (day - d).days <= 30))
