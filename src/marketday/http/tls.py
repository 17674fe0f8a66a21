"""How servers' certificates are verified, and what helps when a TLS handshake fails."""

import re
import ssl
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import truststore

from marketday.errors import UsageError
from marketday.sources.connection import Tls

# OpenSSL 3 allows TLS 1.0 and 1.1 only at level 0. Ciphers without a certificate stay off.
_OLDER_CIPHERS = "DEFAULT:!aNULL:!eNULL:@SECLEVEL=0"
_OP_LEGACY_SERVER_CONNECT = 0x4  # `ssl` names it from Python 3.12 on
_MAX_CA_FILE_BYTES = 2**24
_PEM_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")


@dataclass(frozen=True, slots=True)
class TlsSettings:
    older_ciphers: bool = False
    certificates: bytes = b""
    """Trusted besides the system's, as DER. Not a path, because an executor lacks the file."""

    @classmethod
    def of(cls, tls: Tls) -> Self:
        """Raises UsageError if the CA file cannot be used."""
        return cls(tls.older_ciphers, _read_certificates(tls.ca_path) if tls.ca_path else b"")


@cache
def ssl_context(settings: TlsSettings) -> ssl.SSLContext:
    """Always verifies the certificate and the host's name.

    It is not `ssl.create_default_context()`, which from Python 3.13 on refuses roots that have no
    key identifier, although systems and browsers trust them.
    """
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_default_verify_paths()  # so that SSL_CERT_FILE also counts on macOS and Windows
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # an intermediate in ca_file is enough
    context.set_alpn_protocols(["http/1.1"])
    if settings.certificates:
        context.load_verify_locations(cadata=settings.certificates)
    if settings.older_ciphers:
        context.set_ciphers(_OLDER_CIPHERS)
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.options |= _OP_LEGACY_SERVER_CONNECT
    return context


def _read_certificates(path: Path) -> bytes:
    """Authorities publish their certificates as PEM or as DER."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_CA_FILE_BYTES)
        blocks = _PEM_CERTIFICATE.findall(content.decode("ascii", "ignore").replace("\0", ""))
        certificates = b"".join(map(ssl.PEM_cert_to_DER_cert, blocks)) or content
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificates)
    except (ssl.SSLError, ValueError):
        raise UsageError(
            f"The CA file {path} has no valid certificate. Give a file in PEM or DER format."
        ) from None
    except OSError as error:
        raise UsageError(f"The CA file {path} cannot be read: {error.strerror}.") from None
    return certificates
