"""SMTP connections that go only to addresses which the policy allows."""

import smtplib
import socket
import ssl

from monitor.net.policy import AddressPolicy


class GuardedSmtp(smtplib.SMTP):
    """It connects to the very address that it checked. With `tls`, that is spoken from the first byte."""

    def __init__(self, host: str, port: int, timeout: float, policy: AddressPolicy, tls: ssl.SSLContext | None) -> None:
        self.tls = tls
        self._policy = policy
        super().__init__(host, port, timeout=timeout)

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        connection = self._connect_to_allowed(host, port, timeout)
        return self.tls.wrap_socket(connection, server_hostname=host) if self.tls else connection

    def _connect_to_allowed(self, host: str, port: int, timeout: float) -> socket.socket:
        found = [str(address[0]) for *_, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
        failure: Exception = self._policy.refusal(host, found[0])
        for address in filter(self._policy.allows, found):
            try:
                return socket.create_connection((address, port), timeout)
            except OSError as error:
                failure = error
        raise failure
