import base64
import json
from pathlib import Path

import pytest

from marketday import MarketdayError, UsageError
from marketday.infer_source.capture import files
from marketday.infer_source.capture.files import read_capture
from marketday.infer_source.capture.request_template import literal_template
from tests.support.scripted_site import entry, har

URL = "http://127.0.0.1/list?f[0]=a%20b&n=1"
TEXT = 'it\'s "50%" ^ $5! é'
BODY = json.dumps({"q": TEXT}, ensure_ascii=False)

COPIES = {
    "chrome bash": r"""curl --url 'http://127.0.0.1/list?f\[0\]=a%20b&n=1' \
  -H 'x-empty;' \
  -b 'a=1; b=2' \
  --data-raw $'{"q": "it\'s \\"50%\\" ^ $5\u0021 é"}' \
  --insecure""",
    "chrome cmd": r"""curl ^"http://127.0.0.1/list?f^\[0^\]=a^%^20b^&n=1^" ^
  -b ^"a=1; b=2^" ^
  --data-raw ^"^{^\^"q^\^": ^\^"it's ^\^\^\^"50^%^\^\^\^" ^^ ^$5^! ^é^\^"^}^" """,
    "older chrome cmd": r"""curl "http://127.0.0.1/list?f^\[0^\]=a^%^20b&n=1" ^
  -H "Cookie: a=1; b=2" ^
  --data-raw "^{^\^"q^\^": ^\^"it's ^\^\^\^"50^%^\^\^\^" ^^ ^$5^! ^é^\^"^}" ^
  --compressed""",
    "firefox posix": r"""curl 'http://127.0.0.1/list?f[0]=a%20b&n=1' --globoff -X POST \
  -H 'Cookie: a=1; b=2' --data-raw $'{"q": "it\'s \\"50%\\" ^ $5\041 \xe9"}'""",
    "firefox windows": r"""curl.exe ^"http://127.0.0.1/list?f^[0^]=a^%^20b^&n=1^" ^
  --globoff ^
  -X POST ^
  -H ^"Cookie: a=1; b=2^" ^
  --data-raw ^"{\"q\": \"it's \\\"50^%\\\" ^^ \$5^! ^é\"}^" """,
    "safari": r"""curl 'http://127.0.0.1/list?f\[0\]=a%20b&n=1' \
-X 'POST' \
-H 'Cookie: a=1; b=2' \
--data-binary $'{"q": "it\'s \\"50%\\" ^ $5! \u00e9"}'""",
    "typed": r"""# prices
$ curl -sSXPOST "http://127.0.0.1/list?f[0]=a%20b&n=1" -b a=1\;\ b=2 \
  -d '{"q": "it'\''s \"50%\" ^ $5! é"}' | jq .""",
}


def read(text, encoding="utf-8", name="copied.txt"):
    Path(name).write_bytes(text.encode(encoding))
    return read_capture(Path(name))


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", " \r\n")]
)
@pytest.mark.parametrize("browser", COPIES)
def test_each_browsers_quoting_is_undone(browser, encoding, line_end):
    (exchange,) = read(COPIES[browser].replace("\n", line_end), encoding, "copy.csv").exchanges
    request = exchange.request
    assert (request.method, request.url, request.body.decode()) == ("POST", URL, BODY)
    assert exchange.header("cookie") == "a=1; b=2"


@pytest.mark.parametrize(("browser", "between"), [("chrome bash", " ;\n"), ("chrome cmd", "&\r\n")])
def test_copy_all_gives_each_http_request(browser, between):
    commands = [COPIES[browser], "curl data:image/png", COPIES[browser]]
    assert [e.request.url for e in read(between.join(commands)).exchanges] == [URL, URL]


def test_nothing_is_run_expanded_or_read():
    Path("secret").write_text("a=1")
    capture = read('curl http://127.0.0.1/ -b secret -H "X: $HOME $(touch ran)"; touch ran')
    assert capture.exchanges[0].request.headers == (("X", "$HOME $(touch ran)"),)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("curl http://127.0.0.1/ -d @secret", "never read"),
        ("curl http://127.0.0.1/ --data-urlencode a@secret", "never read"),
        ("curl http://127.0.0.1/ -K secret", "option -K is not supported"),
        ("curl 'http://127.0.0.1/' -H 'Cookie: cut", "whole command"),
        ("curl 'ftp://127.0.0.1/'", "no http"),
        ('$session = New-Object Microsoft.PowerShell\nInvoke-WebRequest -Uri "x"', "cURL .bash"),
        ('await fetch("http://127.0.0.1/", {});', "cURL .bash"),
        (r"{\rtf1\ansi \f0 curl 'http://127.0.0.1/'}", "plain text"),
        ('{"log": {"creator": {}, "entries": [{"request"', "cut short"),
        ('{"log": {"entries": []}}', "reload the page"),
        ('{"log": {"entries": [{"request": {"method": "GET"}}]}}', "Entry 1 .* request.url"),
    ],
)
def test_unusable_file_gets_advice(text, advice):
    with pytest.raises(UsageError, match=f"copied.txt: .*{advice}"):
        read(text)


@pytest.mark.parametrize(
    "text", ["curl kale,2.5\n", "", '{"log": {"entries": [{"product": "Yam", "price": 2}]}}']
)
def test_price_file_is_no_capture(text):
    assert read(text) is None


def test_large_file_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_CAPTURE_BYTES", 50)
    with pytest.raises(UsageError, match="larger than"):
        read_capture(Path(har(entry(URL))))


def test_har_gives_bodies_in_any_of_their_forms():
    packed, text, form = entry(URL), entry(URL, "白菜", kind="text/html; charset=gbk"), entry(URL)
    packed["response"]["content"] |= {"encoding": "base64", "text": base64.b64encode(b"1").decode()}
    packed["response"]["headers"] = [{"name": "Content-Encoding", "value": "br"}]
    pairs = {"chrome": "%E7%99%BD+1", "firefox": "白 1"}
    form["request"] |= {
        "method": "POST",
        "headers": [{"name": ":authority", "value": "127.0.0.1"}],
        "postData": {"params": [{"name": name, "value": value} for name, value in pairs.items()]},
    }
    first, second, third = read_capture(Path(har(packed, text, entry("blob:x"), form))).exchanges
    assert (first.response.body, first.response.header("Content-Encoding")) == (b"1", "")
    assert second.response.header("Content-Type") == "text/html; charset=utf-8"
    assert (third.response, third.header(":authority")) == (None, "")
    assert literal_template(third).form == {"chrome": "白 1", "firefox": "白 1"}


def template_of(arguments):
    return literal_template(read(f"curl {arguments}").exchanges[0])


def test_form_in_a_legacy_encoding_is_sent_as_the_same_bytes():
    request = template_of("http://127.0.0.1/ -d 'name=%B4%F3%B0%D7%B2%CB&page=1'")
    assert request.form["name"].encode(request.encoding) == "大白菜".encode("gbk")


def test_bodies_become_a_form_or_json():
    part = r'--b\r\nContent-Disposition: form-data; name="page"\r\n\r\n1\r\n--b--\r\n'
    multipart = f"-H 'Content-Type: multipart/form-data; boundary=b' --data-raw $'{part}'"
    assert template_of(f"http://127.0.0.1/ {multipart}").form == {"page": "1"}
    assert template_of("http://127.0.0.1/ -X POST").form == {}
    request = template_of("""http://127.0.0.1/?0.123456789 -d '{"query":"{a{b}}","c":null}'""")
    assert (request.url, request.json_body) == ("http://127.0.0.1/", {"query": "{a{ b}}"})


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("http://127.0.0.1/ -X DELETE", "only GET and POST"),
        ("http://127.0.0.1/ -d '[1]'", "neither"),
        ("http://127.0.0.1/ -d 'id=1&id=2'", "several times"),
        ("http://127.0.0.1/ -d 'a=${HOME}'", "braces"),
        ('^"http://127.0.0.1/^" --data-raw ^"name=^ ^ ^"', "cURL .bash"),
    ],
)
def test_request_that_a_source_cannot_send_is_refused(arguments, problem):
    with pytest.raises(MarketdayError, match=problem):
        template_of(arguments)
