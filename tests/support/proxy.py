"""A real HTTP proxy on loopback: it relays plain requests and tunnels CONNECT, to loopback only."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class _Handler(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        method, target, version = self.rfile.readline().decode().split()
        headers = list(iter(self.rfile.readline, b"\r\n"))
        self.server.requests.append(f"{method} {target}")
        if self.server.password and not any(self.server.password in line for line in headers):
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        assert url.hostname.startswith("127.")
        with socket.create_connection((url.hostname, url.port)) as upstream, suppress(OSError):
            if method == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                kept = b"".join(line for line in headers if not line.lower().startswith((b"proxy-", b"connection")))
                upstream.sendall(f"{method} {url.path} {version}\r\nConnection: close\r\n".encode() + kept + b"\r\n")
            _relay(self.connection, upstream)


def _relay(client, upstream):
    while True:
        for source in select.select([client, upstream], [], [])[0]:
            if not (data := source.recv(65536)):
                return
            (upstream if source is client else client).sendall(data)


class Proxy(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, password=None):
        """`password` is the base64 of the Basic credentials that it demands."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.password = password
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
