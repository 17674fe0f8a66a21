"""Splits copied commands into words, by undoing a browser's quoting. Nothing is run or expanded."""

import re
from collections.abc import Callable, Iterator

from marketday.errors import UsageError

LOST = "\ufffd"
"""In place of a character that the browser left out of its copy."""

_CMD_SIGNS = re.compile(r'\A\S+\s+(?:-[\w-]+\s+(?:[A-Z]+\s+)?)*\^"|\A[^\n\']* \^\n|\A\S+ "')
_BASH_SIGNS = re.compile(r"\A[^\n]*(?: \\\n| -[\w-]+ \$?')")

_BASH = re.compile(
    r"""(?P<space>[^\S\n]+ | \\[^\S\n]*\n | (?<!\S)\#[^\n]*)
      | (?P<end>[\n;&|])
      | \$'(?P<ansi_c>(?:[^'\\]|\\.)*+)'
      | '(?P<single>[^']*)'
      | "(?P<double>(?:[^"\\]|\\.)*+)"
      | \\(?P<escaped>.)
      | (?P<bare>[^\s;&|'"\\$]+ | \$(?!'))""",
    re.VERBOSE | re.DOTALL,
)
_CMD = re.compile(
    r"""(?P<space>[^\S\n]+)
      | (?P<end>[\n&|])
      | "(?P<cmd_quoted>(?:[^"\\]|\\.|"")*+)"
      | (?P<bare>[^\s&|"]+)""",
    re.VERBOSE | re.DOTALL,
)
_CARET = re.compile(r"\^(\n\n|[^\S\n]*\n|.)")
_AFTER_CARET = {"\n\n": "\n", " ": LOST}
"""Chrome replaces each character beyond ASCII with a space, after it has put a caret before it."""
_ANSI_C_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|[0-7]{1,3}|.)", re.DOTALL)
_CONTROLS = dict(zip("abefnrtv\\'\"?", "\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))


def split_commands(text: str) -> list[list[str]]:
    """The words of each command, for bash or for Windows cmd. Lines must end in LF."""
    if _CMD_SIGNS.match(text) and not _BASH_SIGNS.match(text):
        return [*filter(None, _split(_CARET.sub(_after_caret, text), _CMD))]
    return [*filter(None, _split(text, _BASH))]


def _split(text: str, syntax: re.Pattern[str]) -> Iterator[list[str]]:
    words: list[str] = []
    position, in_word = 0, False
    while position < len(text):
        if not (token := syntax.match(text, position)):
            raise UsageError("A quotation mark is never closed. Copy the whole command again.")
        kind, position = token.lastgroup or "", token.end()
        if kind in _UNQUOTE:
            words.append((words.pop() if in_word else "") + _UNQUOTE[kind](token[kind]))
        elif kind == "end":
            yield words
            words = []
        in_word = kind in _UNQUOTE
    yield words


def _after_caret(escape: re.Match[str]) -> str:
    continues_line = escape[1].endswith("\n")
    return _AFTER_CARET.get(escape[1], " " if continues_line else escape[1])


def _ansi_c(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        if code[0] in "xu" and code[1:]:
            return chr(int(code[1:], 16))  # Firefox writes "é" as \xe9: a character, not a byte
        return chr(int(code, 8)) if code[0] in "01234567" else _CONTROLS.get(code, escape[0])

    # Some versions of Firefox write "^&" here, which is meant for cmd.
    unescaped = _ANSI_C_ESCAPE.sub(character, text.replace("^&", "&"))
    # A character beyond U+FFFF is written as two escapes.
    return unescaped.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


_UNQUOTE: dict[str, Callable[[str], str]] = {
    "bare": str,
    "escaped": str,
    "single": str,
    "ansi_c": _ansi_c,
    "double": lambda text: re.sub(r'\\([\\"$`])|\\\n', r"\1", text),
    "cmd_quoted": lambda text: re.sub(r'\\([\\"$`])|"(")', r"\1\2", text),
}
