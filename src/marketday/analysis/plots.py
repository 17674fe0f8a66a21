"""Plots the result of each analysis to an image file, with matplotlib."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from marketday import extras
from marketday.analysis.columns import translate_values
from marketday.analysis.notes import series_labels
from marketday.analysis.result_file import check_folder
from marketday.analysis.words import words
from marketday.errors import MarketdayError, UsageError
from marketday.localized import name_list
from marketday.option_names import option
from marketday.read.notes import Note
from marketday.read.series import SERIES_KEY

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FORMATS = ("png", "svg", "pdf")
_PREFERRED_FONTS = (
    *("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Microsoft YaHei"),
    *("PingFang SC", "Hiragino Sans GB", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "SimHei"),
)
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # dollar signs in names are not formulas
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "date.converter": "concise",
}
_BLUE, _ORANGE, _GREY = "#2b6a99", "#c8553d", "#9a9a9a"
_MAX_BARS, _MAX_PANELS = 40, 6
_PAST_SHOWN = {"day": timedelta(90), "week": timedelta(365), "month": timedelta(3 * 365)}
_CHINESE_DATES = ["%Y年", "%m月", "%d日", "%H:%M", "%H:%M", "%S"]
"""For ticks that are years, months, days and so on apart."""


@dataclass(frozen=True, slots=True)
class Plot:
    figure: "Figure"
    language: str
    note: Note

    def text(self, key: str, **values: object) -> str:
        return words(key, **values).in_language(self.language)


Draw = Callable[[Plot, pl.DataFrame], None]
"""Draws the rows of one analysis."""


def check(path: Path) -> str:
    """Return the file's format. Raise if the plot could not be saved there."""
    if (format := path.suffix.lower().removeprefix(".")) not in _FORMATS:
        raise UsageError(f"{option('plot')}: {path.name} must end in .png, .svg or .pdf.")
    extras.require("plot", option("plot"), MarketdayError)
    check_folder(path)
    return format


def save(path: Path, draw: Draw, rows: pl.DataFrame, title: str, language: str, note: Note) -> None:
    shown = translate_values(rows, language).select(pl.col(pl.String))
    texts = (text for column in shown for text in column.unique() if text)
    with _open_figure(path, [title, *texts, *words.texts(language)], note) as figure:
        plot = Plot(figure, language, note)
        figure.suptitle(title, x=0.01, ha="left", fontsize=12)
        if rows.is_empty():
            figure.text(0.5, 0.5, plot.text("nothing"), ha="center", color=_GREY)
        else:
            draw(plot, rows)
        if language == "zh":
            _write_dates_in_chinese(figure)


def index(plot: Plot, rows: pl.DataFrame) -> None:
    axes = plot.figure.subplots()
    axes.axhline(100, color=_GREY, linewidth=0.8)
    axes.plot(rows["period"], rows["index"], color=_BLUE)
    axes.set_ylabel(f"{rows['period'][0]} = 100")


def changes(plot: Plot, rows: pl.DataFrame) -> None:
    percent = pl.col("change") * 100
    rows = _truncate(plot, rows.sort(-percent.abs()), "changes").sort(-percent)
    label = pl.format("{}%", percent.round(1))
    _bars(plot, rows, percent, label, signed=True).set_xlabel(plot.text("change"))


def average(plot: Plot, rows: pl.DataFrame) -> None:
    if rows["period"].n_unique() > 1:
        for axes, own in _panels(plot, rows):
            axes.plot(own["period"], own["price"], color=_BLUE, marker=".")
    elif rows["change"].count():
        changes(plot, rows.drop_nulls("change"))
    else:
        _bars(plot, rows, pl.col("price"), _price_label("price")).set_xlabel(
            plot.text("average_price")
        )


def basket(plot: Plot, rows: pl.DataFrame) -> None:
    """With a row for each item, each item's cost is a line."""
    axes = plot.figure.subplots()
    if "item" not in rows.columns:
        axes.plot(rows["period"], rows["cost"], color=_BLUE, marker=".")
    else:
        for (item,), own in rows.group_by("item", maintain_order=True):
            axes.plot(own["period"], own["cost"], marker=".", label=item)
        _legend(plot.figure)
    axes.set_ylabel(rows["currency"][0] or "")


def seasons(plot: Plot, rows: pl.DataFrame) -> None:
    year = pl.DataFrame({"month": range(1, 13)})
    for axes, quoted in _panels(plot, rows):
        own = year.join(quoted, on="month", how="left", maintain_order="left")
        month = own["month"]
        _band(axes, month, own, _BLUE, plot.text("earlier_years"))
        axes.plot(month, own["normal"], color=_BLUE, marker=".", label=plot.text("normal"))
        axes.plot(month, own["price"], color=_ORANGE, marker="o", label=str(quoted["year"][0]))
        axes.set_xticks(month, plot.text("months").split())
    _legend(plot.figure)


def alerts(plot: Plot, rows: pl.DataFrame) -> None:
    rows = rows.with_columns(translate_values(rows.select("level"), plot.language))
    label = pl.format("{}, {}", pl.col("level").str.replace("_", " "), "date")
    score = pl.col("score").fill_null(0)
    # The methods use different scales, so take the top alerts of each.
    rank = score.abs().rank("ordinal", descending=True).over("method")
    rows = _truncate(plot, rows.sort(rank), "alerts").sort("method", -score)
    _bars(plot, rows, score, label, signed=True).set_xlabel(plot.text("deviations"))


def forecast(history: pl.DataFrame) -> Draw:
    def draw(plot: Plot, rows: pl.DataFrame) -> None:
        for axes, own in _panels(plot, rows):
            dates = own["date"]
            past = history.filter(~pl.col("typing_error")).join(
                own.head(1), on=SERIES_KEY, how="semi", nulls_equal=True
            )
            past = past.filter(pl.col("date") >= dates[0] - _PAST_SHOWN[own["by"][0]]).sort("date")
            axes.plot(past["date"], past["avg"], color=_BLUE, label=plot.text("price"))
            _band(axes, dates, own, _ORANGE, plot.text("interval"))
            axes.plot(
                dates, own["forecast"], color=_ORANGE, marker=".", label=plot.text("forecast")
            )
            models = name_list(translate_values(own, plot.language)["model"])
            axes.set_xlabel(plot.text("models", models=models), loc="left", color=_GREY)
        _legend(plot.figure)

    return draw


def compare(plot: Plot, rows: pl.DataFrame) -> None:
    price = pl.col("price_per_kg")
    above = pl.format("  +{}%", (pl.col("premium") * 100).round().cast(pl.Int64))
    currencies = rows["in_currency"].unique()
    own_currency = " " + pl.col("in_currency") if len(currencies) > 1 else pl.lit(None, pl.String)
    premium = pl.when(pl.col("premium") > 0).then(above)
    label = pl.concat_str(price.round(2), own_currency, premium, ignore_nulls=True)
    axes = _bars(plot, rows.drop_nulls("price_per_kg"), price, label)
    currency = (len(currencies) == 1 and currencies[0]) or words("price")
    axes.set_xlabel(plot.text("per_kg", currency=currency))


@contextmanager
def _open_figure(path: Path, texts: Iterable[str], note: Note) -> Iterator["Figure"]:
    format = check(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    families, missing = fonts_for(set("".join(texts)))
    if missing:
        note(words("no_font", characters="".join(sorted(missing)[:8])))
    with rc_context(_STYLE | {"font.family": families}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield (figure := Figure(figsize=(9, 4.5), dpi=150, layout="constrained"))
        figure.savefig(image := io.BytesIO(), format=format)
    try:
        path.write_bytes(image.getvalue())
    except OSError as error:
        raise MarketdayError(f"{path} cannot be written: {error.strerror or error}.") from None


def _bars(
    plot: Plot, rows: pl.DataFrame, value: pl.Expr, label: pl.Expr, signed: bool = False
) -> "Axes":
    rows = _truncate(plot, rows, "rows").with_columns(value=value, label=label)
    plot.figure.set_figheight(1.3 + 0.25 * len(rows))
    axes, places = plot.figure.subplots(), range(len(rows))
    colours = [_ORANGE if signed and value > 0 else _BLUE for value in rows["value"]]
    bars = axes.barh(places, rows["value"], color=colours)
    axes.bar_label(bars, rows["label"].to_list(), padding=3, fontsize=8)
    axes.set_yticks(places, _short_labels(plot, rows))
    axes.margins(x=0.1 + 0.025 * max(map(len, rows["label"]), default=0))
    axes.set_ylim(len(rows) - 0.3, -0.7)
    axes.grid(axis="y", visible=False)
    return axes


def _panels(plot: Plot, rows: pl.DataFrame) -> Iterator[tuple["Axes", pl.DataFrame]]:
    """One panel for each series, because their prices may have different scales."""
    series = sorted(rows.partition_by(SERIES_KEY), key=len, reverse=True)
    if len(series) > _MAX_PANELS:
        _note_truncation(plot, _MAX_PANELS, len(series), "series")
    series = series[:_MAX_PANELS]
    columns = min(len(series), 2)
    lines = -(-len(series) // columns)
    plot.figure.set_size_inches(9 if columns == 1 else 11, max(4.5, 3 * lines))
    for place, own in enumerate(series, 1):
        axes = plot.figure.add_subplot(lines, columns, place)
        axes.set_title(_short_labels(plot, own.head(1))[0])
        axes.set_ylabel(" / ".join(filter(None, (own["currency"][0], own["unit"][0]))))
        yield axes, own


def _band(axes: "Axes", along: pl.Series, rows: pl.DataFrame, colour: str, label: str) -> None:
    axes.fill_between(along, rows["low"], rows["high"], color=colour, alpha=0.18, label=label)


def _legend(figure: "Figure") -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower right", ncols=3)


def _price_label(column: str) -> pl.Expr:
    return pl.concat_str(
        pl.col(column).round(2), "currency", "unit", separator=" ", ignore_nulls=True
    )


def _short_labels(plot: Plot, rows: pl.DataFrame) -> Sequence[str]:
    names = (label.in_language(plot.language) for label in series_labels(rows))
    return [name if len(name) <= 60 else name[:59] + "…" for name in names]


def _truncate(plot: Plot, rows: pl.DataFrame, what: str) -> pl.DataFrame:
    if len(rows) > _MAX_BARS:
        _note_truncation(plot, _MAX_BARS, len(rows), what)
    return rows.head(_MAX_BARS)


def _note_truncation(plot: Plot, limit: int, count: int, what: str) -> None:
    options = {"product": option("product"), "market": option("market")}
    plot.note(plot.text("truncated", limit=limit, count=count, what=words(what), **options))


def _write_dates_in_chinese(figure: "Figure") -> None:
    from matplotlib.dates import ConciseDateFormatter

    year, month, day, *times = _CHINESE_DATES
    for axes in figure.axes:
        if isinstance(ticks := axes.xaxis.get_major_formatter(), ConciseDateFormatter):
            ticks.formats = _CHINESE_DATES
            ticks.zero_formats = ["", year, month, month + day, *times[:2]]
            ticks.offset_formats = ["", year, year + month, *[year + month + day] * 3]


def fonts_for(characters: set[str]) -> tuple[list[str], set[str]]:
    """Return font families that cover these characters, and the characters that no font has."""
    from matplotlib.font_manager import FontProperties, findfont, get_font

    families, missing = [_PREFERRED_FONTS[0]], {c for c in characters if c.isprintable()}
    for family in _installed_families():
        with suppress(OSError, RuntimeError, ValueError):  # the font is removed or damaged
            font = get_font(findfont(FontProperties(family=[family]), fallback_to_default=False))
            if drawn := {c for c in missing if font.get_char_index(ord(c))}:
                families.append(family)
                missing -= drawn
        if not missing:
            break
    return list(dict.fromkeys(families)), missing


def _installed_families() -> Iterator[str]:
    from matplotlib.font_manager import findSystemFonts, fontManager

    def families() -> set[str]:
        # The Last Resort font claims every character, but draws boxes.
        regular = (font for font in fontManager.ttflist if font.weight == 400)
        return {font.name for font in regular if "LastResort" not in font.name.replace(" ", "")}

    listed = families()
    yield from (family for family in _PREFERRED_FONTS if family in listed)
    yield from sorted(listed)
    # matplotlib caches its font list, so it would miss a font that was installed later.
    for file in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(file)
    yield from sorted(families() - listed)
