import json
import tomllib
from datetime import date, timedelta

import pytest

from marketday.infer_source.toml_writer import as_toml
from marketday.sources import Source
from marketday.sources.calendar import Calendar
from tests.support import harness as sites

SPELLINGS = {
    "2027-02-08": ["2027-02-08"],
    "20270208": ["2027-02-08"],
    "2027-W06-2": ["2027-02-09"],
    "2027W062": ["2027-02-09"],
    "2027-W06": ["2027-02-08"],
    "12-25": ["2027-12-25", "2028-12-25"],
    "02-29": ["2028-02-29"],
    "W06-2": ["2027-02-09", "2028-02-08"],
    "W06": ["2027-02-08", "2028-02-07"],
    "easter-2": ["2027-03-26", "2028-04-14"],
    "easter+01": ["2027-03-29", "2028-04-17"],
    "easter+١": ["2027-03-29", "2028-04-17"],
    "easter-0": ["2027-03-28", "2028-04-16"],
    "easter+00": ["2027-03-28", "2028-04-16"],
    "easter-99": ["2028-01-08", "2028-12-23"],
}


def closed_days(calendar):
    two_years = (date(2027, 1, 1) + timedelta(n) for n in range(731))
    return [str(day) for day in two_years if not calendar.is_open(day)]


@pytest.mark.parametrize("holiday", SPELLINGS, ids=ascii)
def test_holiday_closes_its_days_and_survives_being_written(holiday):
    text = f'name = "a"\n{sites.HTML}\n[calendar]\nholidays = ["{holiday}"]'
    source = Source.model_validate(tomllib.loads(text))
    assert closed_days(source.calendar) == SPELLINGS[holiday]
    written = tomllib.loads(as_toml(source, "", {}))
    archived = json.loads(source.model_dump_json(by_alias=True, exclude_unset=True))
    for copy in (written, archived):
        assert Source.model_validate(copy).calendar == source.calendar


@pytest.mark.parametrize("holiday", ["02-30", "2027-2-8", "easter", "easter+100", "W54"])
def test_holiday_that_names_no_day_is_refused(holiday):
    with pytest.raises(ValueError, match='as "12-25"'):
        Calendar(holidays=[holiday])


def test_first_and_last_dates_can_be_asked_about():
    calendar = Calendar(holidays=["easter+1"])
    assert calendar.is_open(date.min) and calendar.is_open(date.max)
