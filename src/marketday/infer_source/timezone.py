"""Guesses a site's time zone from its domain, its currency or its language."""

import re
from dataclasses import replace
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from marketday.clean.dates import midnights
from marketday.extract import Document
from marketday.infer_layout import Guess
from marketday.ingest.pages import ParsedPage

# Not taken from tzdata's zone.tab: it has no currencies, and the first zone that it lists for a
# large country can be a remote one, such as Lord Howe Island for Australia.
_COUNTRIES = {
    # top-level domain: (currency, time zone)
    "ar": ("ARS", "America/Argentina/Buenos_Aires"),
    "au": ("AUD", "Australia/Sydney"),
    "bd": ("BDT", "Asia/Dhaka"),
    "br": ("BRL", "America/Sao_Paulo"),
    "ca": ("CAD", "America/Toronto"),
    "cl": ("CLP", "America/Santiago"),
    "cn": ("CNY", "Asia/Shanghai"),
    "co": ("COP", "America/Bogota"),
    "de": (None, "Europe/Berlin"),
    "es": (None, "Europe/Madrid"),
    "fr": (None, "Europe/Paris"),
    "hk": ("HKD", "Asia/Hong_Kong"),
    "id": ("IDR", "Asia/Jakarta"),
    "in": ("INR", "Asia/Kolkata"),
    "it": (None, "Europe/Rome"),
    "jp": ("JPY", "Asia/Tokyo"),
    "ke": ("KES", "Africa/Nairobi"),
    "kr": ("KRW", "Asia/Seoul"),
    "lk": ("LKR", "Asia/Colombo"),
    "mx": ("MXN", "America/Mexico_City"),
    "np": ("NPR", "Asia/Kathmandu"),
    "pe": ("PEN", "America/Lima"),
    "ph": ("PHP", "Asia/Manila"),
    "pk": ("PKR", "Asia/Karachi"),
    "pt": (None, "Europe/Lisbon"),
    "th": ("THB", "Asia/Bangkok"),
    "tr": ("TRY", "Europe/Istanbul"),
    "tw": ("TWD", "Asia/Taipei"),
    "uk": ("GBP", "Europe/London"),
    "vn": ("VND", "Asia/Ho_Chi_Minh"),
    "za": ("ZAR", "Africa/Johannesburg"),
}
_LANGUAGES = {"zh": "cn", "ja": "jp", "ko": "kr", "ne": "np", "hi": "in", "tr": "tr", "fr": "fr"}
_HTML_LANG = re.compile(r"""<html[^>]*\blang=["']?([a-z]+)(?:[-_]([a-z]+))?""", re.IGNORECASE)
_DAYTIME = range(4, 21)
_CHINESE = re.compile("[\u4e00-\u9fff]")


def guess_timezone(document: Document, currency: str | None, products: str) -> tuple[str, str]:
    """The time zone, and a sentence that says how it was guessed."""
    declared = _HTML_LANG.search(document.content[:4096].decode("latin-1"))
    language, region = (part.lower() for part in declared.groups("")) if declared else ("", "")
    by_currency = {money: country for country, (money, _) in _COUNTRIES.items() if money}
    clues = [
        ("the site's domain", (urlsplit(document.response.url).hostname or "").rpartition(".")[2]),
        ("the currency", by_currency.get(currency or "")),
        ("the page's language", region),
        ("the page's language", _LANGUAGES.get(language)),
        ("the page's language", "cn" if _CHINESE.search(products) else None),
    ]
    for clue, country in clues:
        if country in _COUNTRIES:
            zone = _COUNTRIES[country][1]
            return zone, f"The time zone, {zone}, is guessed from {clue}."
    return "UTC", "The market's time zone could not be guessed. Replace UTC with the right one."


def check_midnights(guess: Guess, page: ParsedPage, zone: str) -> Guess:
    """UTC times that look like local midnights are real times if it is day then in `zone`."""
    table = guess.layout.table
    text = next(filter(midnights.utc_time, page.cells.fields.get("date", ())), "")
    moment = midnights.utc_time(text)
    if table.date_format != midnights.LOCAL_MIDNIGHT or not moment:
        return guess
    if zone != "UTC" and moment.astimezone(ZoneInfo(zone)).hour in _DAYTIME:
        table = table.model_copy(update={"date_format": None})
        notes = [note for note in guess.notes if midnights.LOCAL_MIDNIGHT not in note]
        return replace(guess, layout=guess.layout.model_copy(update={"table": table}), notes=notes)
    warning = (
        f'"{text}" is read as the local midnight that starts {midnights.local_day(moment)}. '
        "If it is a real time of day, remove table.date_format."
    )
    return replace(guess, warnings=[*guess.warnings, warning])
