"""Real handshakes with generated certificates."""

import pickle
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from marketday import UsageError
from marketday.errors import Cause, PageError
from marketday.http import TlsSettings
from marketday.http.tls import ssl_context
from marketday.practice import generate
from marketday.practice.server import Server
from marketday.sources.connection import Tls
from tests.support import harness as sites

PEM, DER = serialization.Encoding.PEM, serialization.Encoding.DER
OLDER = TlsSettings(older_ciphers=True)
# Generated with `openssl dhparam 1024`, which takes too long for a test.
SMALL_DH_GROUP = """\
-----BEGIN DH PARAMETERS-----
MIGHAoGBAPklr2+NE7l9DZpt+X9prK97g0+SOnmeefQYFmru8x49kGbuT7mF72Vv
Z/wzLENx4Wt9H85Hzb0NV4W9dYlZUGu8+ZRYOitCvqkB+Z2xnpnuVMbjD4Vf20sN
ir3LHHwmVW1Mmpgjyfu76m671UoX+heE5j6EnQ80rXT1k5dei+dnAgEC
-----END DH PARAMETERS-----
"""


class Identity(NamedTuple):
    key: rsa.RSAPrivateKey
    certificate: x509.Certificate


@cache
def key_of(name):
    return rsa.generate_private_key(65537, 2048)


@cache
def issue(name, issuer=None, address=None, days=1):
    """Like some governments' roots, these certificates have no key identifiers."""
    names = [x509.Name.from_rfc4514_string(f"CN={n}") for n in (issuer or name, name)]
    now, key = datetime.now(UTC), key_of(name)
    period = now - timedelta(days=9), now + timedelta(days=days)
    builder = x509.CertificateBuilder(*names, key.public_key(), 1, *period)
    builder = builder.add_extension(x509.BasicConstraints(not address, None), critical=True)
    if address:
        alternative = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
        builder = builder.add_extension(alternative, critical=False)
    return Identity(key, builder.sign(key_of(issuer or name), hashes.SHA256()))


def server_context(issuer="root", address="127.0.0.1", days=1, ciphers=None, version="TLSv1_2"):
    key, certificate = issue("site", issuer, address, days)
    private = key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    Path("site.pem").write_bytes(private + certificate.public_bytes(PEM))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    if ciphers:
        context.set_ciphers(f"{ciphers}:@SECLEVEL=0")
        context.minimum_version = context.maximum_version = ssl.TLSVersion[version]
    context.load_cert_chain("site.pem")
    return context


@pytest.fixture(autouse=True)
def trusted_root(tmp_path, monkeypatch):
    (tmp_path / "root.pem").write_bytes(issue("root").certificate.public_bytes(PEM))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.pem"))
    monkeypatch.delenv("https_proxy", raising=False)
    monkeypatch.delenv("HTTPS_PROXY", raising=False)
    ssl_context.cache_clear()
    yield
    ssl_context.cache_clear()


@pytest.fixture
def secure():
    """Puts a server behind TLS, and returns its address. It counts its `handshakes`."""
    server = Server(lambda _: sites.html_page(generate(days=2, products=3)))
    answer = server.finish_request

    def secure(context):
        def shake_hands(connection, address):
            secure.handshakes += 1
            with suppress(OSError), context.wrap_socket(connection, server_side=True) as wrapped:
                answer(wrapped, address)

        server.finish_request, secure.handshakes = shake_hands, 0
        return server.url.replace("http:", "https:") + "/"

    yield secure
    server.stop()


def failure(fetch, url, **settings):
    with pytest.raises(PageError) as raised:
        fetch(url, retries=3, **settings)
    assert raised.value.cause == Cause.TLS
    return str(raised.value)


def test_root_without_a_key_identifier_is_trusted(fetch, secure):
    url = secure(server_context())
    assert fetch(url).status == 200
    assert not ssl_context(TlsSettings()).verify_flags & ssl.VERIFY_X509_STRICT
    # Python 3.13 made this flag the default. With it, the same chain is refused.
    ssl_context(TlsSettings()).verify_flags |= ssl.VERIFY_X509_STRICT
    assert "certificate" in failure(fetch, url)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:ssl.TLSVersion.TLSv1 is deprecated")
@pytest.mark.parametrize(
    ("ciphers", "version", "problem"),
    [
        ("AES128-GCM-SHA256", "TLSv1_2", "none of the ciphers"),
        ("DHE+aRSA", "TLSv1_2", "key is too small"),
        ("ECDHE-RSA-AES128-SHA", "TLSv1", "old version of TLS"),
    ],
)
def test_old_server_needs_older_ciphers(fetch, secure, ciphers, version, problem):
    try:
        context = server_context(ciphers=ciphers, version=version)
    except ssl.SSLError:
        pytest.skip(f"this build of OpenSSL has no {ciphers} ciphers")
    if ciphers.startswith("DHE"):
        Path("dh.pem").write_text(SMALL_DH_GROUP)
        context.load_dh_params("dh.pem")
    message = failure(fetch, url := secure(context))
    assert problem in message and "older_ciphers = true under [tls]" in message
    assert secure.handshakes == 1
    assert fetch(url, tls=OLDER).status == 200


def test_older_ciphers_accept_a_server_without_secure_renegotiation(fetch, raw_server):
    def say_hello(connection):
        """A TLS 1.2 ServerHello that has no extensions. No library sends one any more."""
        connection.recv(9999)
        connection.sendall(bytes.fromhex(f"160303002a020000260303{'11' * 32}00c02f00"))

    url = f"https://{raw_server(say_hello)}/"
    assert "lacks secure renegotiation; set older_ciphers" in failure(fetch, url)
    with pytest.raises(PageError, match="cannot be reached"):  # it gets further, to the hang-up
        fetch(url, tls=OLDER)


@pytest.mark.parametrize(
    ("server", "advice"),
    [
        ({"issuer": "other"}, "name that as ca_file under [tls]"),
        ({"days": -1}, "the site must renew"),
        ({"address": "127.0.0.2"}, "use the host name that the certificate is for"),
        ({"ciphers": "aNULL:eNULL"}, "no setting helps"),
    ],
)
def test_older_ciphers_still_need_a_good_certificate(fetch, secure, server, advice):
    assert advice in failure(fetch, secure(server_context(**server)), tls=OLDER)
    assert secure.handshakes == 1


def test_server_without_tls_and_one_that_hangs_up_get_their_own_advice(fetch, raw_server):
    plain = raw_server(lambda c: c.recv(9999) and c.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n"))
    assert "try http://" in failure(fetch, f"https://{plain}/")
    with pytest.raises(PageError, match=r"asked 2 times.*if it always does, set older_ciphers"):
        fetch(f"https://{raw_server(lambda c: c.recv(9999))}/", retries=1)


@pytest.mark.parametrize("form", [PEM, DER])
def test_ca_file_completes_a_chain_and_travels_to_workers(fetch, secure, form):
    Path("ca.crt").write_bytes(issue("other", "root").certificate.public_bytes(form))
    settings = pickle.dumps(TlsSettings.of(Tls(ca_file="ca.crt")))
    Path("ca.crt").unlink()
    assert fetch(secure(server_context("other")), tls=pickle.loads(settings)).status == 200


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "cannot be read"), (b"", "no valid certificate"), (b"<html>", "no valid certificate")],
)
def test_unusable_ca_file_is_named(content, message):
    if content is not None:
        Path("ca.pem").write_bytes(content)
    with pytest.raises(UsageError, match=f"ca.pem.*{message}"):
        TlsSettings.of(Tls(ca_file="ca.pem"))


@pytest.mark.slow
def test_ca_file_lies_beside_the_definition_and_reparse_needs_none(harness, secure, monkeypatch):
    url, ca_file = secure(server_context("other")), harness.path.with_name("ca.pem")
    ca_file.write_bytes(issue("other", "root").certificate.public_bytes(PEM))
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    harness.define(f'{sites.ONE_PAGE}\n[tls]\nca_file = "ca.pem"')
    assert harness.crawl(base_url=url).rows == 18
    ca_file.unlink()
    assert harness.workspace.reparse(harness.path).complete


@pytest.mark.slow
def test_inspect_writes_its_tls_options_for_a_definition_in_another_folder(run, secure):
    url = secure(server_context("other", ciphers="AES128-GCM-SHA256"))
    Path("ca.pem").write_bytes(issue("other", "root").certificate.public_bytes(PEM))
    options = ["--older-ciphers", "--ca-file", "ca.pem", "--write", "sources/old.toml"]
    run("inspect", url, *options, "--rate", 0)
    run("crawl", "sources/old.toml", "--rate", 0)
    assert len(run("export", "--format", "jsonl").out.splitlines()) == 18
