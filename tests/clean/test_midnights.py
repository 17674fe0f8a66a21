"""UTC times that stand for a local day."""

from datetime import date

import pytest

from marketday.clean import date_formats, parse_date


@pytest.mark.parametrize(
    "texts",
    [
        ["2023-03-24T15:00:00Z", "2023-03-25T15:00:00Z"],
        ["2023-03-24T18:15:00.000+0000", ""],
        ["2023-03-24T23:00:00+00:00", "2023-03-27T22:00:00+00:00"],
    ],
)
def test_a_column_of_midnights_gives_the_local_days(texts):
    (format,) = date_formats(texts)
    assert parse_date(texts[0], format) == date(2023, 3, 25)
    assert parse_date(texts[0]) == date(2023, 3, 24)


@pytest.mark.parametrize(
    "texts",
    [
        ["2023-03-24T15:00:00Z", "2023-03-24T15:07:41Z"],
        ["2023-03-24T14:00:00Z", "2023-03-24T17:30:00Z"],
        ["2023-03-24T16:00:00+08:00"],
        ["2023-03-24T16:00:00"],
        ["2023-03-24T05:00:00Z"],
    ],
)
def test_real_times_of_day_keep_the_date_that_is_written(texts):
    assert date_formats(texts) == []
