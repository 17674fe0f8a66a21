"""E-mail through an SMTP server."""

import base64
import re
import smtplib
import ssl
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from email import policy
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path

from marketday.config.notify import ChannelSpec
from marketday.errors import UsageError
from marketday.notify.channels.base import TIMEOUT_SECONDS, Channel, NotDelivered, unreachable
from marketday.notify.notice import Notice

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_OFFICE = "vnd.openxmlformats-officedocument"
_MEDIA_TYPES = {
    "docx": ("application", f"{_OFFICE}.wordprocessingml.document"),
    "xlsx": ("application", f"{_OFFICE}.spreadsheetml.sheet"),
    "html": ("text", "html"),
}


class Mail(Channel):
    def __init__(self, spec: ChannelSpec, language: str, folder: Path) -> None:
        super().__init__(language)
        self.recipients = tuple(dict.fromkeys(spec.to))
        self._sender = spec.sender or ""
        self._domain = self._sender.partition("@")[2]
        self._security = spec.security or ("tls" if spec.port == _PORTS["tls"] else "starttls")
        self._address = self._fill(spec.host), spec.port or _PORTS[self._security]
        self._user, self._password = self._fill(spec.user), self._fill(spec.password)
        for login in (self._password, f"\0{self._user}\0{self._password}"):
            self._secrets.add(base64.b64encode(login.encode()).decode())
        if not re.fullmatch(
            r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[\da-f]*:[\da-f]*:[\da-f:]+", self._address[0]
        ):
            raise UsageError('needs a host such as "smtp.example.org", with the port in `port`')
        if not self._user.isascii():
            raise UsageError("needs a user name of ASCII characters")
        self._tls = ssl.create_default_context()
        if spec.ca_file:
            try:
                self._tls.load_verify_locations(folder / spec.ca_file)
            except OSError:
                raise UsageError(f"cannot read a PEM certificate from {spec.ca_file}") from None

    def send(self, notices: Sequence[Notice], recipients: Sequence[str]) -> Mapping[str, str]:
        mail = self._compose(notices)
        try:
            return self._refusals(self._submit(mail, recipients))
        except smtplib.SMTPRecipientsRefused as error:
            raise NotDelivered("; ".join(self._refusals(error.recipients).values())) from None
        except smtplib.SMTPResponseException as error:
            what = "login" if isinstance(error, smtplib.SMTPAuthenticationError) else "message"
            reason = f"refuses the {what} ({self._reply(error.smtp_code, error.smtp_error)})"
            raise NotDelivered(reason, 0 if error.smtp_code // 100 == 4 else None) from None
        except smtplib.SMTPServerDisconnected as error:
            cause = unreachable(error.__context__ or error)
            raise NotDelivered(f"{cause}; check `port` and `security`", cause.retry_after) from None
        except smtplib.SMTPException as error:  # such as a server without STARTTLS
            raise NotDelivered(f"cannot be used ({self._quoted(error).rstrip('.')})") from None
        except OSError as error:
            raise unreachable(error) from None

    def _compose(self, notices: Sequence[Notice]) -> EmailMessage:
        mail = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
        # A header decodes =?…?=, which could hide a line break.
        mail["Subject"] = self._heading(notices).replace("=?", "= ?")
        mail["From"], mail["To"] = self._sender, ", ".join(self.recipients)
        mail["Date"], mail["Message-ID"] = formatdate(), make_msgid(domain=self._domain)
        mail["Auto-Submitted"] = "auto-generated"
        mail.set_content(self._body(notices))
        for name, content in (f for n in notices if n.attachments for f in n.attachments()):
            mail.add_attachment(content, *_MEDIA_TYPES[name.rpartition(".")[2]], filename=name)
        return mail

    def _submit(self, mail: EmailMessage, to: Sequence[str]) -> Mapping[str, tuple[int, bytes]]:
        with closing(self._connect()) as server:
            if self._security == "starttls":
                server.starttls(context=self._tls)
            if self._user:
                server.login(self._user, self._password)
            # `send_message` would write ">From" for a line that starts with "From".
            refused = server.sendmail(self._sender, to, mail.as_bytes())
            with suppress(OSError):  # the mail is accepted, whatever happens now
                server.quit()
            return refused

    def _connect(self) -> smtplib.SMTP:
        if self._security == "tls":
            return smtplib.SMTP_SSL(
                *self._address, self._domain, timeout=TIMEOUT_SECONDS, context=self._tls
            )
        return smtplib.SMTP(*self._address, self._domain, timeout=TIMEOUT_SECONDS)

    def _refusals(self, replies: Mapping[str, tuple[int, bytes]]) -> dict[str, str]:
        return {to: f"refuses {to} ({self._reply(*reply)})" for to, reply in replies.items()}

    def _reply(self, code: int, text: bytes | str) -> str:
        words = text if isinstance(text, str) else text.decode(errors="replace")
        return self._quoted(f"{code} {words}")
