"""A picture of each analysis' rows."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from marketday.analysis.daily import KEY, in_words
from marketday.analysis.errors import Note
from marketday.errors import MarketdayError, UsageError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("png", "svg", "pdf")
_FIRST_CHOICE = (
    *("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Microsoft YaHei"),
    *("PingFang SC", "Hiragino Sans GB", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "SimHei"),
)
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a site's dollar signs are not formulas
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


def check(path: Path) -> str:
    """The file's format, if a plot can be made at all."""
    if (format := path.suffix.lower().removeprefix(".")) not in _FORMATS:
        raise UsageError(f"--plot: {path.name} must end in .png, .svg or .pdf.")
    if not find_spec("matplotlib"):
        raise MarketdayError("--plot needs matplotlib. Run `pip install 'marketday[plot]'`.")
    return format


@contextmanager
def canvas(path: Path, texts: Iterable[str], note: Note) -> Iterator["Figure"]:
    format = check(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    families, lacking = _fonts_for(set("".join(texts)))
    if lacking:
        note(
            f"No installed font has {''.join(sorted(lacking)[:8])}, so the plot shows boxes there. "
            "For Chinese, install a CJK font such as Noto Sans CJK (Debian: fonts-noto-cjk)."
        )
    with rc_context(_STYLE | {"font.family": families}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield (figure := Figure(figsize=(9, 4.5), dpi=150, layout="constrained"))
        figure.savefig(image := io.BytesIO(), format=format)
    try:
        path.write_bytes(image.getvalue())
    except OSError as error:
        raise MarketdayError(f"{path} cannot be written: {error.strerror or error}.") from None


def _fonts_for(characters: set[str]) -> tuple[list[str], set[str]]:
    """Families that between them draw these characters, and the characters that none does."""
    from matplotlib.font_manager import FontProperties, findfont, get_font

    families, lacking = [_FIRST_CHOICE[0]], {c for c in characters if c.isprintable()}
    for family in _installed_families():
        with suppress(OSError, RuntimeError, ValueError):  # removed since it was listed, or damaged
            font = get_font(findfont(FontProperties(family=[family]), fallback_to_default=False))
            if drawn := {c for c in lacking if font.get_char_index(ord(c))}:
                families.append(family)
                lacking -= drawn
        if not lacking:
            break
    return list(dict.fromkeys(families)), lacking


def _installed_families() -> Iterator[str]:
    from matplotlib.font_manager import findSystemFonts, fontManager

    def families() -> set[str]:
        # Last Resort "has" every character, as a box.
        regular = (font for font in fontManager.ttflist if font.weight == 400)
        return {font.name for font in regular if "LastResort" not in font.name.replace(" ", "")}

    listed = families()
    yield from (family for family in _FIRST_CHOICE if family in listed)
    yield from sorted(listed)
    # matplotlib lists the fonts once, and would never see one installed on our advice.
    for file in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(file)
    yield from sorted(families() - listed)


if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Draw = Callable[["Figure", pl.DataFrame, Note], None]

_BLUE, _ORANGE, _GREY = "#2b6a99", "#c8553d", "#9a9a9a"
_MAX_BARS, _MAX_PANELS = 40, 6
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_PAST_SHOWN = {"day": timedelta(90), "week": timedelta(365), "month": timedelta(3 * 365)}


def save(path: Path, draw: Draw, rows: pl.DataFrame, title: str, note: Note) -> None:
    texts = (text for column in rows.select(pl.col(pl.String)) for text in column.unique() if text)
    with canvas(path, [title, *texts], note) as figure:
        figure.suptitle(title, x=0.01, ha="left", fontsize=12)
        if rows.is_empty():
            figure.text(0.5, 0.5, "Nothing to show", ha="center", color=_GREY)
        else:
            draw(figure, rows, note)


def index(figure: "Figure", rows: pl.DataFrame, note: Note) -> None:
    axes = figure.subplots()
    axes.axhline(100, color=_GREY, linewidth=0.8)
    axes.plot(rows["period"], rows["index"], color=_BLUE)
    axes.set_ylabel(f"{rows['period'][0]} = 100")


def changes(figure: "Figure", rows: pl.DataFrame, note: Note) -> None:
    percent = pl.col("change") * 100
    rows = _first(rows.sort(-percent.abs()), _MAX_BARS, "changes", note).sort(-percent)
    label = pl.format("{}%", percent.round(1))
    _bars(figure, rows, percent, label, note, signed=True).set_xlabel("change, %")


def average(figure: "Figure", rows: pl.DataFrame, note: Note) -> None:
    if rows["period"].n_unique() > 1:
        for axes, own in _panels(figure, rows, note):
            axes.plot(own["period"], own["price"], color=_BLUE, marker=".")
    elif rows["change"].count():
        changes(figure, rows.drop_nulls("change"), note)
    else:
        _bars(figure, rows, pl.col("price"), _priced("price"), note).set_xlabel("average price")


def seasons(figure: "Figure", rows: pl.DataFrame, note: Note) -> None:
    year = pl.DataFrame({"month": range(1, 13)})
    for axes, quoted in _panels(figure, rows, note):
        own = year.join(quoted, on="month", how="left", maintain_order="left")
        month = own["month"]
        _band(axes, month, own, _BLUE, "range of earlier years")
        axes.plot(month, own["normal"], color=_BLUE, marker=".", label="normal")
        axes.plot(month, own["price"], color=_ORANGE, marker="o", label=str(quoted["year"][0]))
        axes.set_xticks(month, _MONTHS)
    _legend(figure)


def alerts(figure: "Figure", rows: pl.DataFrame, note: Note) -> None:
    label = pl.format("{}, {}", pl.col("level").str.replace("_", " "), "date")
    score = pl.col("score").fill_null(0)
    # The methods' scales differ, so each gets its turn.
    rank = score.abs().rank("ordinal", descending=True).over("method")
    rows = _first(rows.sort(rank), _MAX_BARS, "alerts", note).sort("method", -score)
    _bars(figure, rows, score, label, note, signed=True).set_xlabel("standard deviations")


def forecast(history: pl.DataFrame) -> Draw:
    def draw(figure: "Figure", rows: pl.DataFrame, note: Note) -> None:
        for axes, own in _panels(figure, rows, note):
            dates = own["date"]
            past = history.filter(~pl.col("typing_error")).join(
                own.head(1), on=KEY, how="semi", nulls_equal=True
            )
            past = past.filter(pl.col("date") >= dates[0] - _PAST_SHOWN[own["by"][0]]).sort("date")
            axes.plot(past["date"], past["avg"], color=_BLUE, label="price")
            _band(axes, dates, own, _ORANGE, "interval")
            axes.plot(dates, own["forecast"], color=_ORANGE, marker=".", label="forecast")
            axes.set_xlabel(f"model: {own['model'][0]}", loc="right", color=_GREY)
        _legend(figure)

    return draw


def compare(figure: "Figure", rows: pl.DataFrame, note: Note) -> None:
    price = pl.col("price_per_kg")
    above = pl.format("  +{}%", (pl.col("premium") * 100).round().cast(pl.Int64))
    label = pl.concat_str(
        price.round(2), pl.when(pl.col("premium") > 0).then(above).otherwise(pl.lit(""))
    )
    axes = _bars(figure, rows.drop_nulls("price_per_kg"), price, label, note)
    axes.set_xlabel(f"{rows['in_currency'][0] or 'price'} per kg")


def _bars(
    figure: "Figure",
    rows: pl.DataFrame,
    value: pl.Expr,
    label: pl.Expr,
    note: Note,
    signed: bool = False,
) -> "Axes":
    rows = _first(rows, _MAX_BARS, "rows", note).with_columns(value=value, label=label)
    figure.set_figheight(1.3 + 0.25 * len(rows))
    axes, places = figure.subplots(), range(len(rows))
    colours = [_ORANGE if signed and value > 0 else _BLUE for value in rows["value"]]
    bars = axes.barh(places, rows["value"], color=colours)
    axes.bar_label(bars, rows["label"].to_list(), padding=3, fontsize=8)
    axes.set_yticks(places, _names(rows))
    axes.margins(x=0.1 + 0.025 * max(map(len, rows["label"]), default=0))
    axes.set_ylim(len(rows) - 0.3, -0.7)
    axes.grid(axis="y", visible=False)
    return axes


def _panels(
    figure: "Figure", rows: pl.DataFrame, note: Note
) -> Iterator[tuple["Axes", pl.DataFrame]]:
    """One for each series, since their prices need not share a scale."""
    series = sorted(rows.partition_by(KEY), key=len, reverse=True)
    if len(series) > _MAX_PANELS:
        note(_shown(_MAX_PANELS, len(series), "series"))
    series = series[:_MAX_PANELS]
    columns = min(len(series), 2)
    lines = -(-len(series) // columns)
    figure.set_size_inches(9 if columns == 1 else 11, max(4.5, 3 * lines))
    for place, own in enumerate(series, 1):
        axes = figure.add_subplot(lines, columns, place)
        axes.set_title(_names(own.head(1))[0])
        axes.set_ylabel(" / ".join(filter(None, (own["currency"][0], own["unit"][0]))))
        yield axes, own


def _band(axes: "Axes", along: pl.Series, rows: pl.DataFrame, colour: str, label: str) -> None:
    axes.fill_between(along, rows["low"], rows["high"], color=colour, alpha=0.18, label=label)


def _legend(figure: "Figure") -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower right", ncols=3)


def _priced(column: str) -> pl.Expr:
    return pl.concat_str(
        pl.col(column).round(2), "currency", "unit", separator=" ", ignore_nulls=True
    )


def _names(rows: pl.DataFrame) -> Sequence[str]:
    return [name if len(name) <= 60 else name[:59] + "…" for name in in_words(rows)]


def _first(rows: pl.DataFrame, most: int, what: str, note: Note) -> pl.DataFrame:
    if len(rows) > most:
        note(_shown(most, len(rows), what))
    return rows.head(most)


def _shown(most: int, count: int, what: str) -> str:
    return f"The plot shows {most} of {count:,} {what}. Choose with --product and --market."
