import tomllib
from datetime import date

import pytest

from marketday.extract.layout import Column
from marketday.infer_source.toml_writer import as_toml, differences
from marketday.practice import DEFINITION
from marketday.sources import Earlier, Source, catalog
from marketday.sources.calendar import Calendar

SOURCE = catalog.load(DEFINITION)
AWKWARD_TEXTS = [
    'a"b',
    "a\\d'\"",
    "'''\"\"\"",
    "a\n[request]\nurl = 1",
    "a\r\nb\rc\td",
    "\x00\x08\x1b[2J\x7f",
    "\x85\x9b\xa0\u2028\u202e\U000e0001",
    "# 白菜 🥬",
]


def parsed(text):
    return Source.model_validate(tomllib.loads(text))


@pytest.mark.parametrize("source", catalog.built_in(), ids=lambda source: source.name)
def test_built_in_source_is_unchanged_by_writing_and_reading(source):
    assert parsed(as_toml(source, "", {})).model_dump() == source.model_dump()


def test_calendar_with_only_default_values_is_kept():
    every_day = SOURCE.model_copy(update={"calendar": Calendar()})
    assert parsed(as_toml(every_day, "", {})).calendar == Calendar()


@pytest.mark.parametrize("text", AWKWARD_TEXTS, ids=ascii)
def test_any_text_stays_text_in_values_keys_and_comments(text):
    request = SOURCE.request.model_copy(update={"form": {text: text}})
    source = SOURCE.model_copy(update={"title": text, "request": request})
    written = as_toml(source, text, dict.fromkeys(["title", "paging", "paging.by"], text))
    assert parsed(written).model_dump() == source.model_dump()
    assert written.replace("\n", "").isprintable()


def test_lone_surrogate_is_replaced_because_toml_cannot_hold_it():
    columns = SOURCE.columns | {"avg": Column.model_construct(header=("a\ud800b",))}
    source = SOURCE.model_copy(update={"columns": columns})
    written = as_toml(source, "", {"columns.avg": "c\udfffd"})
    assert '# c d\navg = "a\ufffdb"\n' in written


def test_comments_are_wrapped_and_written_above_their_keys():
    comments = {"timezone": "Guessed.", "paging": "A pager.", "paging.size": "word " * 25}
    written = as_toml(SOURCE, "Heading.", comments)
    assert written.startswith('# Heading.\n\nname = "practice"\n')
    assert '# Guessed.\ntimezone = "UTC"\n' in written
    assert "\n\n[paging]\n# A pager.\n" in written
    assert f"\n#{' word' * 19}\n#{' word' * 6}\nsize = 100\n" in written


def test_columns_are_written_in_short_form_and_patterns_as_literal_strings():
    columns = SOURCE.columns | {"avg": Column(header="价", pattern=r"\d+"), "low": Column(number=3)}
    lines = as_toml(SOURCE.model_copy(update={"columns": columns}), "", {}).splitlines()
    assert {'date = "日期"', "low = 3", r"""avg = {header = "价", pattern = '\d+'}"""} <= set(lines)


def test_earlier_layouts_are_written_with_their_dates():
    layout = {"table": SOURCE.table, "columns": SOURCE.columns, "values": SOURCE.values}
    earlier = tuple(Earlier(until=date(year, 1, 2), **layout) for year in (2023, 2024))
    written = as_toml(SOURCE.model_copy(update={"earlier": earlier}), "", {})
    assert "[[earlier]]\nuntil = 2024-01-02\n" in written
    assert parsed(written).earlier == earlier


def test_differences_name_each_changed_key():
    columns = SOURCE.columns | {"avg": Column(header="均\u202e价")}
    paging = SOURCE.paging.model_copy(update={"total": None})
    changed = SOURCE.model_copy(update={"columns": columns, "paging": paging})
    assert list(differences(SOURCE, changed)) == [
        'paging.total: {css = "#total"} → not given',
        r'columns.avg: "平均价" → "均\U0000202E价"',
    ]


MARKETS = [f"Wholesale market {number}" for number in range(6)]
WIDE = {
    "table": {"at": "#wide", "across": {"field": "market", "columns": MARKETS}},
    "columns": {"product": "Item", "date": 2},
    "values": {"currency": "KES"},
}
WITH_MORE = Source.model_validate(tomllib.loads(as_toml(SOURCE, "", {})) | {"more": [WIDE, WIDE]})


def test_further_tables_are_written_as_sections_with_their_comments():
    comments = {"more.1": "Fruit.", "more.1.columns.product": "Fig", "more.0.table.across": "Wide."}
    written = as_toml(WITH_MORE, "", comments)
    assert parsed(written).model_dump() == WITH_MORE.model_dump()
    assert tomllib.loads(written)["more"] == [WIDE, WIDE]
    assert "[[more]]\n# Fruit.\n" in written
    assert written.count('# Fig\nproduct = "Item"\n') == 1
    assert '[more.table.across]\n# Wide.\nfield = "market"\n' in written


def test_earlier_layout_keeps_its_further_tables():
    old = Earlier.model_validate(WIDE | {"until": date(2025, 1, 2), "more": [WIDE]})
    source = WITH_MORE.model_copy(
        update={"earlier": (old, old.model_copy(update={"until": date.min}))}
    )
    assert parsed(as_toml(source, "", {})).model_dump() == source.model_dump()


def test_differences_name_the_keys_of_further_tables():
    fewer = WITH_MORE.model_copy(update={"more": WITH_MORE.more[:1]})
    changes = list(differences(WITH_MORE, fewer))
    assert 'more.1.columns.product: "Item" → not given' in changes
    assert all(change.startswith("more.1.") for change in changes)
    assert len({SOURCE.scope, fewer.scope, WITH_MORE.scope}) == 3


def test_placeholder_in_a_further_table_must_be_defined():
    with pytest.raises(ValueError, match=r"more\.0\.values\.market: the placeholder \{town\}"):
        parsed(as_toml(WITH_MORE, "", {}).replace('currency = "KES"', 'market = "{town}"'))
