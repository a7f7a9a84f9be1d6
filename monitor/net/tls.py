"""Which certificates are trusted."""

import os
import ssl
from functools import cache


@cache
def tls_context(verify: bool) -> ssl.SSLContext:
    """The system's authorities, or those of SSL_CERT_FILE; certifi's where Python sees none, as on macOS."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context
    context.load_default_certs()
    if not context.cert_store_stats()["x509_ca"] and "SSL_CERT_FILE" not in os.environ:
        import certifi

        context.load_verify_locations(certifi.where())
    return context
