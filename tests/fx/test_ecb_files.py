"""An import of the ECB's file follows its calendar, and any other file has only its own dates."""

import gzip
import io
import shutil
import zipfile
from pathlib import Path

import pytest

from marketday import Workspace

HISTORY = b"Date,USD,JPY,CYP,CNY,\n2025-04-17,1.25,160,N/A,8,\n"
DAILY = b"Date, USD, JPY, CNY, \n17 April 2025, 1.25, 160, 8, \n"
XML = b"""<?xml version="1.0" encoding="UTF-8"?>
<gesmes:Envelope xmlns:gesmes="http://www.gesmes.org/xml/2002-08-01"
 xmlns="http://www.ecb.int/vocabulary/2002-08-01/eurofxref"><Cube><Cube time='2025-04-17'>
<Cube currency='USD' rate='1.25'/><Cube currency='JPY' rate='160'/><Cube currency='CNY' rate='8'/>
</Cube></Cube></gesmes:Envelope>"""
EASTER = dict.fromkeys(range(17, 22), 17)


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as packed:
        packed.writestr("rates.csv", content)
    return file.getvalue()


def load(content, source="fx", **options):
    Path("rates").write_bytes(content)
    return Workspace("store").import_files("rates", source=source, kind="rates", **options)


def rate_days(currency="USD", source="fx", store="store"):
    rows = Workspace(store).prices(source=source).filter(currency=currency)
    return {day.day: fixed.day for day, fixed in rows.select("date", "rate_date").rows()}


def rebuilt(source="fx"):
    shutil.copytree("store/archive", "rebuilt/archive")
    Workspace("rebuilt").reparse(source)
    return "rebuilt"


@pytest.mark.parametrize(
    "content",
    [zipped(HISTORY), gzip.compress(HISTORY), DAILY, XML],
    ids=["zip", "gzip", "daily", "xml"],
)
def test_closed_days_get_the_last_rates(content):
    (note,) = load(content).notes
    assert "recognised as the ECB's file" in note
    assert rate_days() == rate_days(store=rebuilt()) == EASTER
    assert load(content).days_written == 0


@pytest.mark.parametrize(
    ("content", "options"),
    [(b"Date,USD,JPY,CNY\n2025-04-17,1.25,160,8\n", {}), (HISTORY, {"currency": "CHF"})],
    ids=["own file", "other base"],
)
def test_other_rates_have_only_their_dates_even_under_the_name_ecb(content, options):
    assert not any("ECB" in note for note in load(content, "ecb", **options).notes)
    assert rate_days(source="ecb") == rate_days(source="ecb", store=rebuilt("ecb")) == {17: 17}


def test_own_rates_in_the_same_source_stay_on_their_dates():
    load(HISTORY)
    notes = load(b"date,currency,rate\n2025-04-17,NPR,150\n2025-04-21,NPR,151\n").notes
    assert "has rates for 2025-04-21, when the ECB was closed" in notes[-1]
    for store in ("store", rebuilt()):
        assert rate_days("NPR", store=store) == {17: 17, 21: 21}
        assert rate_days(store=store) == dict.fromkeys(range(17, 21), 17)


def test_correction_reaches_the_closed_days_only_if_it_is_from_the_ecb():
    load(HISTORY)
    assert load(DAILY.replace(b"1.25", b"1.5"), replace=True).days_written == 5
    load(b"Date,USD,JPY,CYP,CNY\n2025-04-17,2,150,1,7\n", replace=True)
    assert rate_days() == {17: 17}


def test_file_that_a_spreadsheet_saved_again_is_recognised():
    load(b"Date,USD,JPY,BGN,CYP,CZK,DKK,CNY\r\n2025-04-17,1.25,160,2,N/A,25,7,8\r\n")
    assert rate_days() == EASTER


def test_ecbs_file_brings_its_calendar_to_the_same_rates_from_another_file():
    load(b"Date,USD,JPY,CNY\n2025-04-17,1.25,160,8\n")
    assert load(HISTORY).days_written == 4
    assert rate_days() == rate_days(store=rebuilt()) == EASTER
