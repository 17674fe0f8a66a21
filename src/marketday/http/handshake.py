"""Why a TLS handshake failed, and which setting helps."""

import ssl

from marketday.http.tls import TlsSettings
from marketday.option_names import option

_NO_SHARED_CIPHER = "the server accepts none of the ciphers offered"
_OLD_PROTOCOL = "the server has only an old version of TLS"
_OLD_SIGNATURE = "the server signs with an old algorithm"
_OLD_SERVER = {
    "SSLV3_ALERT_HANDSHAKE_FAILURE": _NO_SHARED_CIPHER,
    "TLSV1_ALERT_INSUFFICIENT_SECURITY": _NO_SHARED_CIPHER,
    "DH_KEY_TOO_SMALL": "the server's Diffie-Hellman key is too small",
    "UNSAFE_LEGACY_RENEGOTIATION_DISABLED": "the server lacks secure renegotiation",
    "UNSUPPORTED_PROTOCOL": _OLD_PROTOCOL,
    "TLSV1_ALERT_PROTOCOL_VERSION": _OLD_PROTOCOL,
    "WRONG_SIGNATURE_TYPE": _OLD_SIGNATURE,
    "LEGACY_SIGALG_DISALLOWED_OR_UNSUPPORTED": _OLD_SIGNATURE,
}
"""By OpenSSL's name for the reason."""
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")

# OpenSSL's X509_V_ERR_ codes. macOS and Windows have their own, and get the general advice.
_UNKNOWN_ISSUER = (2, 18, 19, 20, 21)
_OUT_OF_DATE = (9, 10)
_WRONG_HOST = (62, 64)
_WEAK_CERTIFICATE = (66, 67, 68)


def lasting_fault(error: BaseException | None, settings: TlsSettings) -> str | None:
    """What is wrong and what to do. None if this is no TLS fault, or if a retry may help."""
    if isinstance(error, ssl.SSLCertVerificationError):
        problem = error.verify_message.rstrip(".")
        return f"{problem}; {_certificate_advice(error.verify_code, settings)}"
    reason = error.reason if isinstance(error, ssl.SSLError) else None
    if reason in _OLD_SERVER:
        return f"{_OLD_SERVER[reason]}; {_cipher_advice(settings)}"
    if reason in _NOT_TLS:
        return "the server does not answer with TLS; check the port, or try http:// in the address"
    return None


def hang_up_advice(error: BaseException | None, settings: TlsSettings) -> str | None:
    """Some old servers close the connection instead of saying that they share no cipher."""
    if settings.older_ciphers or not isinstance(error, ConnectionResetError | ssl.SSLEOFError):
        return None
    return f"the server hung up in the TLS handshake; if it always does, {_cipher_advice(settings)}"


def _cipher_advice(settings: TlsSettings) -> str:
    if settings.older_ciphers:
        return "older ciphers are already allowed, so no setting helps"
    return f"set older_ciphers = true under [tls], or give inspect {option('older_ciphers', True)}"


def _certificate_advice(code: int, settings: TlsSettings) -> str:
    if code in _OUT_OF_DATE:
        return "check this computer's clock; if it is right, the site must renew its certificate"
    if code in _WRONG_HOST:
        return "use the host name that the certificate is for, perhaps with or without www."
    if code in _WEAK_CERTIFICATE:
        return _cipher_advice(settings)
    if settings.certificates:
        advice = "the CA file must have the certificate of its issuer"
    else:
        advice = (
            "save its issuer's certificate in a file, and name that as ca_file under [tls], "
            f"or give it to inspect as {option('ca_file')}"
        )
    return (
        advice if code in _UNKNOWN_ISSUER else f"if the system does not know its issuer, {advice}"
    )
