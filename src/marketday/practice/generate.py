"""Generates repeatable, realistic prices for fictional markets."""

import math
from collections.abc import Container, Iterator
from datetime import date, timedelta
from functools import lru_cache
from hashlib import blake2b
from typing import Final, NamedTuple


class Quote(NamedTuple):
    """One row of the price list, as the site writes it."""

    date: str
    market: str
    product: str
    category: str
    spec: str
    origin: str
    unit: str
    low: str
    avg: str
    high: str


class ProductProfile(NamedTuple):
    name: str
    category: str
    spec: str
    origin: str
    unit: str
    usual_price: float
    peak_month: int
    seasonal_swing: float
    months_on_sale: Container[int] = range(1, 13)


PRODUCTS: Final = (
    ProductProfile("大白菜", "蔬菜", "", "河北", "斤", 0.7, 8, 0.30),
    ProductProfile("西红柿", "蔬菜", "硬粉", "山东", "斤", 2.2, 1, 0.30),
    ProductProfile("黄瓜", "蔬菜", "鲜花", "辽宁", "斤", 2.0, 2, 0.40),
    ProductProfile("土豆", "蔬菜", "黄心", "内蒙古", "斤", 1.1, 4, 0.15),
    ProductProfile("富士苹果", "水果", "一级", "陕西", "公斤", 8.0, 7, 0.12),
    ProductProfile("鸡蛋", "肉禽蛋", "散装", "河北", "斤", 4.6, 9, 0.10),
    ProductProfile("白条猪", "肉禽蛋", "瘦", "河南", "公斤", 21.0, 12, 0.08),
    ProductProfile("香蕉", "水果", "", "广西", "公斤", 5.2, 3, 0.15),
    ProductProfile("茄子", "蔬菜", "长", "山东", "斤", 2.1, 2, 0.35),
    ProductProfile("胡萝卜", "蔬菜", "水洗", "福建", "斤", 1.3, 4, 0.12),
    ProductProfile("西瓜", "水果", "麒麟", "山东", "公斤", 4.4, 2, 0.35, range(4, 10)),
    ProductProfile("草莓", "水果", "盒装", "辽宁", "斤", 13.0, 12, 0.40, (12, 1, 2, 3, 4)),
    ProductProfile("菠菜", "蔬菜", "", "河北", "斤", 2.6, 8, 0.45),
    ProductProfile("芹菜", "蔬菜", "", "山东", "斤", 1.4, 9, 0.25),
    ProductProfile("青椒", "蔬菜", "", "海南", "斤", 2.4, 2, 0.30),
    ProductProfile("大葱", "蔬菜", "", "山东", "斤", 1.9, 1, 0.25),
    ProductProfile("大蒜", "蔬菜", "紫皮", "河南", "斤", 4.8, 3, 0.15),
    ProductProfile("生姜", "蔬菜", "", "山东", "斤", 5.5, 8, 0.12),
    ProductProfile("鸭梨", "水果", "", "河北", "公斤", 4.2, 6, 0.12),
    ProductProfile("巨峰葡萄", "水果", "", "辽宁", "公斤", 10.0, 4, 0.25, range(6, 11)),
    ProductProfile("荔枝", "水果", "妃子笑", "广东", "公斤", 20.0, 3, 0.40, range(5, 8)),
    ProductProfile("牛肉", "肉禽蛋", "", "内蒙古", "公斤", 66.0, 1, 0.04),
    ProductProfile("羊肉", "肉禽蛋", "", "内蒙古", "公斤", 60.0, 1, 0.06),
    ProductProfile("白条鸡", "肉禽蛋", "", "山东", "公斤", 15.0, 10, 0.05),
)

# Places from Chinese fiction, so that nobody mistakes these prices for real ones.
PLACES: Final = ("桃花源", "花果山", "高老庄", "大观园", "水帘洞", "广寒宫")
_CLOSED_DAYS: Final = ((1, 1), (1, 2))
_DAYS_PER_YEAR: Final = 365.25


def generate(
    *,
    days: int,
    last: date = date(2025, 6, 30),
    markets: int = 3,
    products: int = 12,
    seed: int = 0,
) -> list[Quote]:
    """The quotes of `days` calendar days up to `last`, newest first.

    A day's rows do not depend on `days` or `last`. The markets are closed on 1 and 2 January;
    the first ten products are sold on all other days, and some of the rest only in season.
    """
    if products > len(PRODUCTS):
        raise ValueError(f"There are only {len(PRODUCTS)} products, not {products}.")
    names = [_market_name(number) for number in range(markets)]
    calendar = (last - timedelta(age) for age in range(days))
    return [
        quote
        for day in calendar
        if (day.month, day.day) not in _CLOSED_DAYS
        for quote in _market_day(day, names, PRODUCTS[:products], seed)
    ]


def _market_name(number: int) -> str:
    branch, place = divmod(number, len(PLACES))
    return f"{PLACES[place]}第{branch + 1}市场" if branch else f"{PLACES[place]}批发市场"


def _market_day(
    day: date, markets: list[str], products: tuple[ProductProfile, ...], seed: int
) -> Iterator[Quote]:
    on_sale = [(p, _base_price(p, day, seed)) for p in products if day.month in p.months_on_sale]
    iso_date = day.isoformat()
    for market in markets:
        level = 1 + 0.12 * _noise(f"{seed} {market}")
        for product, base_price in on_sale:
            series = f"{seed} {market} {product.name}"
            price = base_price * level * (1 + 0.05 * _smooth_noise(series, day, span=4))
            spread = price * (0.1 + 0.04 * _noise(series))
            yield Quote(
                iso_date,
                market,
                product.name,
                product.category,
                product.spec,
                product.origin,
                product.unit,
                f"{price - spread:.2f}",
                f"{price:.2f}",
                f"{price + spread:.2f}",
            )


def _base_price(product: ProductProfile, day: date, seed: int) -> float:
    years = (day - date(2025, 1, 1)).days / _DAYS_PER_YEAR
    season = math.cos(math.tau * (years - (product.peak_month - 0.5) / 12))
    harvest = _smooth_noise(f"{seed} {product.name} harvest", day, span=120)
    weather = _smooth_noise(f"{seed} {product.name} weather", day, span=11)
    swing = product.seasonal_swing
    return product.usual_price * math.exp(
        0.025 * years + swing * season + 0.08 * harvest + 0.3 * swing * weather
    )


def _smooth_noise(key: str, day: date, span: int) -> float:
    """Noise that lasts about `span` days. Unlike a random walk, it needs no earlier day."""
    step, elapsed = divmod(day.toordinal(), span)
    start, end = _noise(f"{key} {step}"), _noise(f"{key} {step + 1}")
    return start + (end - start) * elapsed / span


@lru_cache(maxsize=4096)
def _noise(key: str) -> float:
    """A number between -1 and 1 that depends on `key` alone."""
    return int.from_bytes(blake2b(key.encode(), digest_size=4).digest()) / 2**31 - 1
