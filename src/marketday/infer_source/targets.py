"""The kinds of thing that `inspect` takes, and the options that go with each."""

from enum import Enum, auto

from marketday.errors import UsageError
from marketday.option_names import option


class Target(Enum):
    URL = auto()
    URL_IN_BROWSER = auto()
    SOURCE = auto()
    CAPTURE = auto()
    FILE = auto()

    @classmethod
    def of(cls, is_url: bool, in_browser: bool, is_source: bool, is_capture: bool) -> "Target":
        if is_url:
            return cls.URL_IN_BROWSER if in_browser else cls.URL
        return cls.SOURCE if is_source else cls.CAPTURE if is_capture else cls.FILE


_SITES = {Target.URL, Target.URL_IN_BROWSER, Target.CAPTURE}
_FOR_FILES = (
    "{layout} and {show} go with a file of prices, not with a URL, a source or a browser's "
    "requests. Save the page or the reply, and inspect that file."
)
_FOR_SITES = (
    "{older_ciphers} and {ca_file} go with a URL or a browser's requests. "
    "A source has them under [tls]."
)
_OPTIONS = {
    "depth": ({Target.URL, Target.SOURCE}, "{depth} needs a URL, and does not go with {browser}."),
    "base_url": ({Target.SOURCE}, "{base_url} goes with a source, not with a URL or a file."),
    "layout": ({Target.FILE}, _FOR_FILES),
    "show": ({Target.FILE}, _FOR_FILES),
    "browser": ({Target.URL_IN_BROWSER}, "{browser} needs the URL of a page."),
    "older_ciphers": (_SITES, _FOR_SITES),
    "ca_file": (_SITES, _FOR_SITES),
}
"""For each option, the targets that it goes with, and the error for any other."""


def check_options(target: Target, **given: object) -> None:
    for name, (targets, problem) in _OPTIONS.items():
        if given[name] not in (None, False) and target not in targets:
            raise UsageError(problem.format_map({name: option(name) for name in _OPTIONS}))
