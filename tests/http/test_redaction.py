import gzip
import html
import io
import json
import random
import re
import string
import zipfile
from urllib.parse import quote, quote_plus

import brotli
import pytest

from marketday.http.redaction import Redactor, Rule
from marketday.messages import Response

HIDDEN = "SECRET.KEY.HIDDEN"
KEY = "Zm9v/YmFy+c2VjcmV0=="
ALPHABET = string.ascii_letters + string.digits + "/+=&%\\\"'<> -_.~é密🔑" * 2


def php_json(text):
    return json.dumps(text)[1:-1].replace("/", "\\/")


def lower_percent(text):
    return re.sub("%..", lambda escape: escape[0].lower(), quote_plus(text))


def only_marks(escape):
    return lambda text: "".join(c if c.isalnum() else escape(c) for c in text)


def as_units(char):
    return "".join(f"\\u{unit}" for unit in char.encode("utf-16-be").hex(" ", 2).upper().split())


ESCAPINGS = [
    str,
    quote,
    quote_plus,
    lower_percent,
    php_json,
    html.escape,
    as_units,
    lambda text: quote(quote_plus(text), safe=""),
    lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    lambda text: "".join(f"&#{ord(c)};" for c in text),
    only_marks(lambda c: f"&#x{ord(c):X};"),
    lambda text: php_json(php_json(text)),
    lambda text: quote(php_json(text), safe=""),
    lambda text: html.escape(php_json(text)),
    lambda text: html.escape(html.escape(text)),
    lambda text: html.escape(text).replace("&", "\\u0026"),
    lambda text: quote(text, safe="").replace("%", "\\u0025"),
]


def redacted(body, *headers, key=KEY):
    return Redactor([Rule(HIDDEN, key)]).response(Response("http://a.test/", 200, headers, body))


@pytest.mark.parametrize("seed", range(12))
def test_key_is_found_in_any_mix_of_escapings_and_a_near_miss_is_kept(seed):
    rng = random.Random(seed)
    key = "k" + "".join(rng.choices(ALPHABET, k=rng.randint(6, 12))) + "7"
    redactor = Redactor([Rule(HIDDEN, key)])
    mixes = ["".join(rng.choice(ESCAPINGS)(char) for char in key) for _ in range(50)]
    for echo in (*(escape(key) for escape in ESCAPINGS), *mixes):
        assert redactor.text(f"[{echo}]").replace("-twice", "") == f"[{HIDDEN}]", (key, echo)
    for escape in ESCAPINGS:
        other = escape(f"{key[:3]}§{key[4:]}")
        assert redactor.text(other) == other


@pytest.mark.parametrize("codec", ["utf-8", "gbk", "big5", "utf-16", "utf-16-be", "utf-32"])
def test_key_is_found_in_the_encoding_of_the_page(codec):
    key = "密碼-s3cr3t"
    escaped = quote(key, encoding="utf-8" if "utf" in codec else codec)
    body = redacted(f"<p>白菜 {key} {escaped}".encode(codec), key=key).body
    assert body.decode(codec) == f"<p>白菜 {HIDDEN} {HIDDEN}"


@pytest.mark.parametrize(("coding", "pack"), [("gzip", gzip.compress), ("br", brotli.compress)])
def test_compressed_body_is_unpacked_only_if_it_has_the_key(coding, pack):
    headers = ("Content-Encoding", coding), ("Content-Length", "40")
    response = redacted(pack(KEY.encode()), *headers)
    assert (response.body, response.headers) == (HIDDEN.encode(), (("Content-Length", "17"),))
    response = redacted(body := pack(b"garlic"), *headers)
    assert (response.body, response.headers) == (body, headers)


def test_packed_file_stays_readable():
    assert gzip.decompress(redacted(gzip.compress(KEY.encode())).body) == HIDDEN.encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("prices.csv", "garlic,2")
        file.writestr("request.txt", quote(KEY))
    file = zipfile.ZipFile(io.BytesIO(redacted(packed.getvalue()).body))
    assert [file.read(name).decode() for name in file.namelist()] == ["garlic,2", HIDDEN]


def test_pdf_keeps_its_offsets():
    assert redacted(f"%PDF-1.4 ({KEY})".encode()).body == b"%PDF-1.4 (" + b"*" * len(KEY) + b")"


def test_word_is_replaced_only_in_its_own_parameter():
    page = '<td>garlic<a href="?user={}&amp;q=garlic">garlic</a><a href="?user=garlic2">'
    redactor = Redactor([Rule(HIDDEN, "garlic", ("user",))])
    assert redactor.text(page.format("garlic")) == page.format(HIDDEN)


@pytest.mark.parametrize("sent", ["87654321", 87654321])
@pytest.mark.parametrize("escape", [str, php_json, html.escape, quote, quote_plus])
def test_number_is_replaced_in_its_own_json_field(sent, escape):
    def echo(password):
        return escape(json.dumps({"password": password, "id": 87654321}))

    redactor = Redactor([Rule(HIDDEN, "87654321", ("password",))])
    assert redactor.text(echo(sent)) == echo(HIDDEN)


def test_whole_token_is_found_after_an_escape_but_not_in_a_longer_token():
    redactor = Redactor([Rule(HIDDEN, "Summer2026", is_whole_token=True)])
    for before in ("", "=", "%3D", "%253D", "\\n", "\\u003d", "密码"):
        assert redactor.text(f"{before}Summer2026.") == f"{before}{HIDDEN}."
    assert redactor.text("MidSummer2026 Summer20261") == "MidSummer2026 Summer20261"
