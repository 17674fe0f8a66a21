import json
from datetime import date

import pytest

from marketday.http import requests
from marketday.infer_source.dates.slots import dated_templates
from marketday.sources import RequestTemplate

URL = "http://market.example/"


def templates(**keys):
    return [dated.request for dated in dated_templates(RequestTemplate(**{"url": URL, **keys}))]


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("p/2024/03/25.html", "p/{date:%Y}/{date:%m}/{date:%d}.html"),
        ("p/202403/25.html", "p/{date:%Y%m}/{date:%d}.html"),
        ("?d=25%2F03%2F2024&id=7", "?d={date:%d/%m/%Y}&id=7"),
        ("?d=3/25/2024", "?d={date:%-m/%-d/%Y}"),
        ("?d=25-Mar-2024", "?d={date:%d-%b-%Y}"),
        ("?d=113.03.25", "?d={date:%K.%m.%d}"),
        ("?d=25/03/2567", "?d={date:%d/%m/%E}"),
        ("2024/March/r25032024.html", "{date:%Y}/{date:%B}/r{date:%d%m%Y}.html"),
        ("3/2024/03/r25032024.html", "3/{date:%Y}/{date:%m}/r{date:%d%m%Y}.html"),
        ("?year=2024&id=2024&d=2024-03-25", "?year={date:%Y}&id=2024&d={date}"),
        ("?m=2024-03", "?m={date:%Y-%m}"),
        ("?dia=5&mes=03&anio=2024", "?dia={date:%-d}&mes={date:%m}&anio={date:%Y}"),
        ("?b=20240325&a=20240301", "?b={to:%Y%m%d}&a={from:%Y%m%d}"),
        ("?r=2024-03-01+~+2024-03-25", "?r={from}+~+{to}"),
        ("?endDate=&startDate=", "?endDate={to}&startDate={from}"),
        ("?start_date=2024-03-25&end_date=", "?start_date={from}&end_date={to}"),
        ("?api-version=2020-01-01&d=2024-03-25", "?api-version=2020-01-01&d={date}"),
    ],
)
def test_dates_in_a_url(given, written):
    assert templates(url=URL + given)[0].url == URL + written


@pytest.mark.parametrize("given", ["?id=12345678", "?_=1711296012345", "?updated=", "v2/2024.html"])
def test_other_values_are_not_dates(given):
    assert templates(url=URL + given) == []


def test_ambiguous_date_has_both_orders():
    assert [t.form["d"] for t in templates(form={"d": "03/04/2024"})] == [
        "{date:%d/%m/%Y}",
        "{date:%m/%d/%Y}",
    ]


@pytest.mark.parametrize(
    "body",
    [
        {"q": {"range": ["2024-03-01 00:00:00", "2024-03-25 23:59:59"]}},
        {"a": "2024-02-29T16:00:00.000Z", "b": "2024-03-25T15:59:59.999Z"},
        {"a": 1709222400000, "b": 1711382399999},
        {"a": 20240301, "b": "20240325"},
        {"q": '{"a":20240301,"b":"2024-03-25"}'},
    ],
)
def test_template_gives_the_original_body_for_its_own_dates(body):
    template = templates(json=body)[0]
    sent = requests.build(template, {"from": date(2024, 3, 1), "to": date(2024, 3, 25)})
    assert (template.placeholders, json.loads(sent.body)) == ({"from", "to"}, body)


def test_time_of_the_original_request_becomes_the_whole_day():
    (template, *_) = templates(form={"a": "2024-03-01 14:23:11", "b": "2024-03-25 14:23:11"})
    assert template.form == {"a": "{from} 00:00:00", "b": "{to} 23:59:59"}
