"""E-mail, against a real SMTP server."""

import email.policy
import ssl
from datetime import UTC, datetime, timedelta
from io import BytesIO
from ipaddress import ip_address
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from marketday import Workspace
from marketday.notify.channels import open_channel
from marketday.notify.notice import Notice
from services.daemon import free_ports

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::Warning:aiosmtpd")]

PASSWORD = "made-up-passw0rd"
ANN, BOB = "ann@example.org", "bob@example.org"
LOGIN = 'user = "me"\npassword = "${SMTP_PASSWORD}"\n'
TRUSTED = 'ca_file = "server.pem"\n'


class Mailbox:
    def __init__(self):
        self.mails, self.envelopes, self.unknown, self.replies = [], [], set(), []

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.replies:
            return self.replies.pop(0)
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.envelopes.append(envelope.rcpt_tos)
        return "250 OK"


def server_context(address):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, period = (
        x509.Name.from_rfc4514_string("CN=mail"),
        (now - timedelta(1), now + timedelta(1)),
    )
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *period).add_extension(
        x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), critical=False
    )
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    Path("server.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    Path("key.pem").write_bytes(key.private_bytes(pem, pkcs8, serialization.NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.pem", "key.pem")
    return context


@pytest.fixture
def smtp(settings, monkeypatch):
    """Starts a server with this security, and adds a channel with the keys `more`."""
    servers = []

    def check_login(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password.decode() == PASSWORD, handled=False)

    def start(security="starttls", more=LOGIN + TRUSTED, certified="127.0.0.1"):
        context = server_context(certified)
        login = {"authenticator": check_login, "auth_required": True}
        options = {
            "starttls": {"tls_context": context, "require_starttls": True, **login},
            "tls": {"ssl_context": context, "auth_require_tls": False, **login},
            "none": {},
        }[security]
        mailbox, port = Mailbox(), free_ports(1)[0]
        servers.append(Controller(mailbox, "127.0.0.1", port, server_hostname="mail", **options))
        servers[-1].start()
        monkeypatch.setenv("SMTP_PASSWORD", PASSWORD)
        settings(
            f'[notify.mail]\nkind = "email"\nhost = "127.0.0.1"\nport = {port}\n'
            f'sender = "prices@example.org"\nto = {[ANN, BOB]}\n{more}'
        )
        return mailbox

    yield start
    for server in servers:
        server.stop()


def error_of_test():
    return Workspace().notify(test=True)[0].error


@pytest.mark.parametrize("security", ["starttls", "tls", "none"])
def test_mail_arrives(smtp, security):
    keys = "" if security == "none" else LOGIN + TRUSTED
    mailbox = smtp(security, f'security = "{security}"\n{keys}')
    assert error_of_test() is None and mailbox.envelopes == [[ANN, BOB]]
    (mail,) = mailbox.mails
    assert (mail["Subject"], mail["To"]) == ("[marketday] Test: mail", f"{ANN}, {BOB}")
    assert mail.get_content().strip() == "This channel works." and mail["Date"]


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize(("keys", "address"), [("", "127.0.0.1"), (TRUSTED, "127.0.0.2")])
def test_certificate_and_its_name_are_verified(smtp, security, keys, address):
    mailbox = smtp(security, f'security = "{security}"\n{LOGIN}{keys}', address)
    assert "certificate that cannot be verified" in error_of_test() and mailbox.mails == []


def test_server_without_starttls_gets_nothing(smtp):
    mailbox = smtp("none", LOGIN)
    assert "STARTTLS" in error_of_test() and mailbox.mails == []


def test_wrong_password_is_reported_but_not_shown(smtp, monkeypatch):
    smtp()
    monkeypatch.setenv("SMTP_PASSWORD", "wr0ng-one")
    assert "refuses the login (535 " in (error := error_of_test()) and "wr0ng" not in error


def test_only_a_temporary_refusal_is_retried_in_the_run(smtp):
    mailbox = smtp()
    mailbox.replies += ["451 Try later", "554 Looks like spam"]
    assert "refuses the message (554 Looks like spam)" in error_of_test() and not mailbox.mails


def test_refused_recipient_is_retried_alone(shop, smtp):
    shop.hold_back("2024-01-02", "2024-01-02")
    (mailbox := smtp()).unknown.add(BOB)
    for _ in range(2):
        assert f"refuses {BOB} (550 No such user)" in Workspace().notify()[0].error
    mailbox.unknown.clear()
    assert [Workspace().notify()[0].error for _ in range(2)] == [None, None]
    assert mailbox.envelopes == [[ANN], [BOB]]


@pytest.mark.parametrize("name", ["西红柿\r\nBcc: x@example.org", "=?utf-8?q?a=0ABcc:_x?="])
def test_name_cannot_add_a_header(smtp, name):
    mailbox = smtp()
    channel = open_channel(Workspace()._settings.notify["mail"], "en", Path())
    channel.send([Notice("Title", name, f"{name}\n.\nlast", {})], [ANN])
    (mail,) = mailbox.mails
    assert "Bcc" not in mail and "Bcc" in mail["Subject"] and "last" in mail.get_content()


def test_line_that_starts_with_from_is_unchanged(smtp):
    mailbox = smtp()
    channel = open_channel(Workspace()._settings.notify["mail"], "en", Path())
    channel.send([Notice("", "Prices", "From 7 to 13 December", {})], [ANN])
    (mail,) = mailbox.mails
    assert mail["Subject"] == "[marketday] Prices"
    assert mail.get_content().strip() == "From 7 to 13 December"


def test_report_is_attached(shop, settings, smtp):
    settings('language = "zh"\n[reports.veg]')
    mailbox = smtp()
    shop.daily("tomato", [2] * 7 + [3] * 7).publish()
    (workspace := Workspace()).build()
    workspace.notify()
    workspace.save_report("veg", "2024-01-08", saved := BytesIO(), format="docx")
    (mail,) = mailbox.mails
    (file,) = mail.iter_attachments()
    assert (file.get_filename(), file.get_content()) == ("veg-2024-01-08.docx", saved.getvalue())
    assert mail["Subject"].count("周报") == 1
    assert "50.0%" in mail.get_body().get_content()
