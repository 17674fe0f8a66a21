"""The ways to write a date, as patterns over a text that `words.mark` has marked.

A pattern's groups are the date's fields. `first` and `second` are a day and a month in either
order.
"""

import re
from functools import cache

GAP = "[ ,./_O-]"

_PARTS = {
    "d": r"(?<!\d)(?P<day>\d\d?)(?!\d)O?",
    "m": r"(?<!\d)(?P<month>\d\d?)(?!\d)",
    "mm": r"(?<!\d)(?P<month>\d\d)(?!\d)",
    "month": "(?P<month>[A-L])",
    "yy": r"(?<!\d)(?P<year>\d\d)(?!\d)",
    "year": r"(?<!\d)(?P<year>\d{4})(?!\d)",
    "years": r"(?<!\d)(?P<split_year>\d{4})[-/](?:\d\d){1,2} ",
    "first": r"(?<!\d)(?P<first>\d\d?)",
    "second": r"(?P<second>\d\d?)(?!\d)",
    "nth": r"(?<!\d)(?P<week_of_month>[1-5]|0[1-5])(?!\d)",
    "week": r"(?<!\d)(?P<week>\d\d?)(?!\d)",
    "_": f"{GAP}{{0,6}}",
    "mark": " ?(?P<mark>[-/._]) ?",
    "same_mark": " ?(?P=mark) ?",
    # Not the end of a decimal number, a longer code or a label such as "No. 5".
    "start": r"(?<!\d[.,/])(?<!N)(?<!N[ .:])(?<!N[.:] )",
    "end": r"(?![.,/]?\d| ?%)",
    "no_year": rf"(?!{GAP}{{1,6}}\d{{4}}(?!\d))",
    "no_range": r"(?! ?[-~] ?\d)",
}

# Each tier is searched in what the tiers before it have left.
_TIERS = (
    (  # Dates with a year in full
        r"(?<!\d)(?<!\d\.)(?P<year>\d{2,4}) ?年 ?<m> ?月 ?<d>(?: ?日)?",
        r"(?<!\d\.)<year>[-/._]<m>[-/._]<d>",
        "<year><mark><m><same_mark><d>",
        r"(?<!\d)(?<!\d\.)(?P<year>1\d\d)[-/.]<mm>[-/.](?P<day>\d\d)(?!\d)",
        r"(?<!\d\.)<first><mark><second><same_mark><year>",
        r"(?<!\d)(?<!\d\.)(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:\d{6})?(?!\d)",
        r"(?<!\d\.)<d><_><month><_><year>",
        "<month><_><d><_><year>",
        "<start><year><_><month><_><d><no_year><end>",
        # Weeks of a month, which would otherwise be read as days
        "<nth>O?<_>W<_><month><_><year>",
        "W[ -]?<nth><_><month><_><year><no_range>",
        "<month><_><nth>O<_>W<_><year>",
        "<month><_>W[ -]?<nth><_><year>",
        r"<month><_><year><_>\(?<nth>O<_>W\)?",
        r"<month><_><year><_>\(?W[ -]?<nth><end>(?!<_>[A-L])\)?",
        "<start><year><_><nth>O<_>W<_><month><no_year>",
        "<start><year><_><month><_><nth>O<_>W",
        "<start><year><_><month><_>W[ -]?<nth><end>",
        "<year> ?年 ?<m> ?月<_><nth> ?W",
    ),
    (  # Dates with a short year, and weeks of a year
        r"(?<!\d\.)<first>(?P<mark>[-/._])<second>(?P=mark)<yy>",
        r"(?<!\d\.)<d><_><month>\.?[-/']<yy>(?!<_>[A-L])",
        r"<start><d> ?<month>\.?,? ?<yy>(?= ?(?:$|[-~()\]|]))",
        "<month>(?P<mark>[-/])<d>(?P=mark)<yy>",
        r"<year>[ -]?w<week>(?!-\d)",
        "<year><_>W[ .-]?<week><end>",
        r"(?:W|\bw)[ .N-]{0,4}<week><_><year>(?![-/.]\d)",
        "<week>O<_>W<_><year>",
        "<year> ?年<_><week> ?W",
    ),
    (  # Months and quarters, and years that come first
        "<years><_><nth>O<_>W<_><month>",
        "<years><_><d><_><month>",
        "<years><_><month>",
        "<month><_><year><end>",
        "<start><year><_><month>",
        "<start><year> <d><_><month>",
        r"(?<!\d)(?P<year>\d{2,4}) ?年 ?<m> ?月",
        "<year>m<m>",
        r"<start>(?<![a-z\d]-)<year>[-/]<mm><end>(?!-\d)",
        r"<start>(?<![a-z\d]-)<mm>/<year><end>",
        r"<year>[ -]?q(?P<quarter>[1-4])\b",
        r"\bq(?P<quarter>[1-4])<_><year>",
    ),
    (  # Dates without a year
        "<nth>O<_>W<_><month>",
        "W[ -]?<nth><_><month><no_range>",
        "<month><_><nth>O<_>W",
        "<month><_>W[ -]?<nth><end>",
        "<m> ?月<_><nth> ?W",
        "<m> ?月 ?<d> ?日",
        r"<month>\.?(?:[-/]| ?')<yy><end>",
        "<start><d>[ ._/-]{0,2}<month>",
        "<month>[ ._/-]{0,2}<d><end>",
        "<start><first>/<second><end>",
        r"^<first>[-.]<second>\.?$",
    ),
    (  # Parts that are a date only in a range or on their own
        "<month>",
        "<m> ?月",
        "<start><d>[ ,_]{1,2}<year>",
        "<start><d><end>(?: ?日)?",
    ),
)

# A cell has nothing but its date, so any separators will do.
_CELL = (
    r"(?P<year>\d{3,4})<_><m><_><d>",
    r"<first><_>(?<!\d)<second><_>(?<!\d)(?P<year>\d{1,4})",
    r"(?P<year>\d{3,4})(?P<month>\d\d)(?P<day>\d\d)(?:t?\d{6}z?)?",
    r"<d><_><month><_>(?P<year>\d{4}|\d\d)",
    r"<month><_><d><_>(?P<year>\d{4}|\d\d)",
)


@cache
def tiers() -> list[list[re.Pattern[str]]]:
    return [list(map(_compile, tier)) for tier in _TIERS]


@cache
def cell_shapes() -> list[re.Pattern[str]]:
    return list(map(_compile, _CELL))


def _compile(shape: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"(?<!\?P)<(\w+)>", lambda part: _PARTS[part[1]], shape))
