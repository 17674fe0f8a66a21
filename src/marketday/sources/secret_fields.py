"""Which fields of a request hold a key, a password or a user name, by their names and values."""

import re

from marketday import lazy
from marketday.paginators.indicators import phrases

MIN_SECRET_LENGTH = 6
"""A shorter value cannot be told from a page's own text."""
SECRET_WORDS = r"key(?!word)|token|secret|pass|pwd|auth|sign|session|sid\b|cookie|credential|jwt"
"""Parts of a name that suggest a secret. They prove nothing: `key` may be a search word."""

_PASSWORD = re.compile(
    r"(?:pass(?:word|wd|phrase|code)|pwd|mima|密码|密碼)\W*$"
    r"|(?:^|[\W_]|login|user)(?:pass|pw)$",
    re.I,
)
_KEY = lazy.pattern(
    r"(?:secret|jwt|credentials?|(?:api|access|auth|cert|private|refresh)[_-]?(?:key|token))$", re.I
)
_USER = re.compile(r"user|login|account|mail|usuario|用户|账号", re.I)
_LOGIN_FIELD = re.compile(r"(?:user|login)_?name$|(?:^|_)(?:user|login|e-?mail|pin|用户名)$", re.I)
_LOOKS_RANDOM = re.compile(r"(?=.*\d)[\w.~+/=%:-]{8,}|[\w-]{20,}", re.ASCII)
_LONG_WORD = re.compile(r"[\w+/=-]{16,}", re.ASCII)
_DIGIT_AT_LETTER = re.compile(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)")
_CAPITAL_WITHOUT_WORD = re.compile(r"[a-z](?=[A-Z](?![a-z]{2}))")
_MIN_ALTERNATIONS = 4
_SIGN_OF_KEY = lazy.pattern(r"[a-z\d]{20}|[!$=^]|secret|token|passw|(?<![a-z])key(?![a-z])", re.I)
_SWITCH = re.compile(f"{phrases.YES}|{phrases.NO}|{phrases.NO_TOKEN}|", re.I)
_NUMBER = re.compile(r"(?:[ .,:/+-]*\d){1,15}")
_SHORT_CODE = re.compile(r"[^\W\d]{1,8}-?\d{1,8}")
_TEXT = re.compile(r"[\w .,'’()（）/&-]+")
_MAX_WORD_LENGTH = 15
_MAX_COMPOUND_LENGTH = 12
_MAX_PHRASE_LENGTH = 24


def looks_random(value: str) -> bool:
    return bool(_LOOKS_RANDOM.fullmatch(value))


def looks_generated(value: str) -> bool:
    """Stricter than `looks_random`: no date, number or name with a number passes."""
    return _is_mixed(value) and bool(_LONG_WORD.fullmatch(value))


def is_api_key(name: str, value: str) -> bool:
    # A parameter named just "key" often holds a search word.
    if name.lower() == "key":
        return looks_random(value)
    word = phrases.letters_only(name)
    is_likely = phrases.MAYBE_API_KEY.fullmatch(word) and looks_generated(value)
    return bool(is_likely or phrases.API_KEY.fullmatch(word))


def names_secret(name: str) -> bool:
    """Whether a field of this name holds a key or a password, and never anything else."""
    return bool(
        _PASSWORD.search(name)
        or _KEY.search(name)
        or phrases.API_KEY.fullmatch(phrases.letters_only(name))
        or name.lower().endswith(("authorization", "cookie", "-token"))
    )


def suggests_secret(name: str) -> bool:
    """Whether a field of this name may hold a key. It may also hold data."""
    if _LOGIN_FIELD.search(name):
        return False
    is_listed = phrases.MAYBE_API_KEY.fullmatch(phrases.letters_only(name))
    return bool(re.search(SECRET_WORDS, name, re.I) or is_listed)


def is_secret(name: str, value: str) -> bool:
    """Whether a value that a definition spells out must be kept out of the archived requests."""
    if names_secret(name) or _LOGIN_FIELD.search(name):
        return not _SWITCH.fullmatch(value)
    return suggests_secret(name) and len(value) >= MIN_SECRET_LENGTH


def looks_like_key(value: str, *names: str) -> bool:
    """For a value whose names prove nothing. Words, numbers and codes made of them are data."""
    if could_be_data(value, *names) or not value.isascii() or " " in value:
        return False
    alternations = _DIGIT_AT_LETTER.findall(value) + _CAPITAL_WITHOUT_WORD.findall(value)
    return len(alternations) >= _MIN_ALTERNATIONS or bool(_SIGN_OF_KEY.search(value))


def could_be_data(value: str, *names: str) -> bool:
    """Whether a row might hold this value by chance. `names` are its fields and its variable."""
    if len(value) < MIN_SECRET_LENGTH or _NUMBER.fullmatch(value):
        return True
    if any(map(names_secret, names)):
        return _is_word_or_phrase(value)
    if any(map(suggests_secret, names)):
        return _is_word_or_phrase(value) or bool(_SHORT_CODE.fullmatch(value))
    if any(map(_USER.search, names)):
        return not looks_generated(value)
    return is_text(value)


def _is_mixed(value: str) -> bool:
    return len(_DIGIT_AT_LETTER.findall(value)) >= _MIN_ALTERNATIONS


def _is_word_or_phrase(value: str) -> bool:
    """Such as "garlic", "sweet-potato" or "spring onion", but not "my-secret-api-key"."""
    if " " in value:
        return is_text(value) and len(value) <= _MAX_PHRASE_LENGTH
    is_short = value.isalpha() or len(value) <= _MAX_COMPOUND_LENGTH
    return is_text(value) and is_short and not re.search(r"\d", value)


def is_text(value: str) -> bool:
    """Words as people write them, and numbers."""
    if not _TEXT.fullmatch(value) or _is_mixed(value):
        return False
    return all(
        len(word) <= _MAX_WORD_LENGTH and word in (word.lower(), word.upper(), word.capitalize())
        for word in re.findall(r"[^\W\d_]+|\d+", value)
    )
