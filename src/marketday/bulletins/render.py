"""A bulletin as Markdown under JSON front matter."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Literal

from marketday.bulletins.figures import Aliases, Item, MarketFigures
from marketday.days import Proof
from marketday.errors import UsageError, suggestion
from marketday.fx.rates import Conversion
from marketday.read.series import DOUBTFUL, unit_label

Language = Literal["en", "zh"]
BEFORE_UNIT = " · "

_MARKUP = re.compile(r"[\\`*_\[\]<>|&#~!]|^[-+=]|(?<=\d)[.)](?= |$)")
_SECTION = "\n## "


@dataclass(frozen=True, slots=True)
class Heading:
    """The facts about the whole day that a bulletin starts with."""

    source: str
    day: date
    revision: int
    modified: date
    listed: int
    rejected: int
    proof: Proof
    final: bool
    currency: str | None
    conversions: Mapping[str, Conversion]
    """Into `currency`, from each of the day's other currencies."""


def render_bulletin(
    heading: Heading, markets: Mapping[str, MarketFigures], language: Language
) -> str:
    return _BulletinWriter(heading, read_words()[language]).bulletin(markets)


def for_market(bulletin: str, market: str, aliases: Aliases) -> str:
    """The bulletin without its other markets. Site text is escaped, so it is never a heading."""
    opening, *sections = bulletin.split(_SECTION)
    by_name = {re.sub(r"\\(.)", r"\1", text.partition("\n")[0]): text for text in sections}
    market = market if market in by_name else aliases.get(market, market)
    if market not in by_name:
        raise UsageError(f'That day has no market "{market}". {suggestion(market, by_name)}')
    return f"{opening}{_SECTION}{by_name[market]}"


class _BulletinWriter:
    def __init__(self, heading: Heading, words: Mapping[str, str]) -> None:
        self._heading, self._words = heading, words

    def bulletin(self, markets: Mapping[str, MarketFigures]) -> str:
        heading = self._heading
        title = self._phrase("title", source=heading.source, date=heading.day)
        slug = _slug(heading.source)
        front = {
            "doc_id": f"bulletin-{slug}-{heading.day}",
            "title": title,
            "url": f"/articles/bulletins/{slug}/{heading.day}.html",
            "section": "bulletins",
            "tags": [heading.source],
            "identifiers": [heading.source, str(heading.day)],
            "visibility": "public",
            "revision": heading.revision,
            "modified": str(heading.modified),
        }
        blocks = [f"# {escape(title)}", self._words["between_sentences"].join(self._day_summary())]
        for market, figures in markets.items():
            blocks += [
                f"## {escape(market) or self._words['unnamed']}",
                *self._market_blocks(figures),
            ]
        return f"---\n{json.dumps(front, ensure_ascii=False)}\n---\n" + "\n\n".join(blocks) + "\n"

    def _day_summary(self) -> Iterator[str]:
        heading = self._heading
        yield self._words["final" if heading.final else "provisional"]
        yield self._phrase(heading.proof, listed=f"{heading.listed:,}")
        if heading.rejected:
            yield self._phrase("rejected", count=f"{heading.rejected:,}")
        for have, (rate, fixed, _) in sorted(heading.conversions.items()):
            shown = f"{Decimal(f'{rate:.6g}').normalize():f}"
            yield self._phrase("rate", have=have, want=heading.currency, rate=shown, date=fixed)

    def _market_blocks(self, figures: MarketFigures) -> Iterator[str]:
        if figures.lacks_region:
            yield self._words["no_region"]
        if figures.change is None:
            yield self._phrase(
                "unmatched" if figures.previous else "first", previous=figures.previous
            )
        else:
            yield self._phrase(
                "overall",
                previous=figures.previous,
                change=_percent(figures.change),
                matched=figures.matched,
                risen=figures.risen,
                fallen=figures.fallen,
                same=figures.matched - figures.risen - figures.fallen,
            )
        if figures.one_sided:
            yield self._phrase("one_sided", count=f"{figures.one_sided:,}")
        for name, (count, items) in figures.lists.items():
            yield f"### {self._words[name]}"
            more = [self._phrase("more", count=count - len(items))] if count > len(items) else []
            if name in ("new", "gone"):
                yield self._words["between_names"].join([*map(self._distinct_name, items), *more])
            elif name == "doubtful":
                yield from (self._doubtful_table(items), *more)
            else:
                yield self._price_table(items)
        yield f"### {self._words['products']}"
        yield self._words["between_names"].join(map(escape, figures.products))

    def _price_table(self, items: Sequence[Item]) -> str:
        conversions, words = self._heading.conversions, self._words
        header = [words[word] for word in ("item", "unit", "price", "before", "change")]
        rows = []
        for item in items:
            numbers = [_number(item["price"]), _number(item["before"]), _percent(item["change"])]
            if conversions:
                found = conversions.get(item["currency"])
                numbers.append(_number(item["price"] * float(found.rate)) if found else "")
            unit = escape(unit_label(item["currency"], item["unit"]))
            rows.append([self._name(item), unit, *numbers])
        return _table(header + [str(self._heading.currency)] * bool(conversions), rows, 2)

    def _doubtful_table(self, items: Sequence[Item]) -> str:
        words = self._words
        rows = (
            [
                self._name(item),
                words["between_names"].join(words[f] for f in item["flags"] if f in DOUBTFUL),
                *(_number(item[price]) for price in ("low", "avg", "high")),
            ]
            for item in items
        )
        return _table([words[word] for word in ("item", "doubt", "low", "avg", "high")], rows, 2)

    def _name(self, item: Item) -> str:
        product, spec = escape(item["product"]), escape(item["spec"] or "")
        return self._phrase("with_spec", product=product, spec=spec) if spec else product

    def _distinct_name(self, item: Item) -> str:
        """With its unit, if another item of the market has the same name."""
        unit = escape(unit_label(item["currency"], item["unit"])) if item["needs_unit"] else ""
        return BEFORE_UNIT.join(filter(None, (self._name(item), unit)))

    def _phrase(self, key: str, **values: object) -> str:
        return self._words[key].format(**values)


@cache
def read_words() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))


def _number(value: float | Decimal | None) -> str:
    return "" if value is None else f"{value:,.2f}" if value >= 0.1 else f"{value:.4f}"


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:+.1%}" if abs(share) >= 0.0005 else "0.0%"


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _slug(source: str) -> str:
    """A document id allows fewer characters than a source name. Changed names get a hash suffix."""
    plain = re.sub("[^a-z0-9-]+", "-", source).strip("-")
    suffix = hashlib.sha256(source.encode()).hexdigest()[:8]
    return source if plain == source else f"{plain}-{suffix}".lstrip("-")
