"""HTTP, WebSocket frames and TLS, spoken to a daemon by hand."""

import http.client
import socket
import ssl
import struct
import subprocess

from .waiting import PATIENCE_SECONDS

CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10

# The example in RFC 6455.
KEY, ACCEPT = "dGhlIHNhbXBsZSBub25jZQ==", "s3pPLMBiTxaQ9kYGzzhZRbK+xOo="
UPGRADE = {
    "Connection": "keep-alive, Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Key": KEY,
    "Sec-WebSocket-Version": "13",
}


def make_certificate(folder):
    """Gives the daemon's flags, and a context that trusts it."""
    folder.mkdir(exist_ok=True)
    cert, key = folder / "cert.pem", folder / "key.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    command += " -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1,DNS:localhost"
    words = [*command.split(), "-out", cert, "-keyout", key]
    subprocess.run(words, check=True, capture_output=True)
    flags = ["--tls-cert", cert, "--tls-key", key]
    return flags, ssl.create_default_context(cafile=cert)


def secure(client, trust):
    client.socket = trust.wrap_socket(client.socket, server_hostname="localhost")
    return client


def request_text(daemon, path, headers=(), method="GET"):
    fields = {"Host": daemon.server, **dict(headers)}
    lines = [f"{method} {path} HTTP/1.1", *(f"{k}: {v}" for k, v in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def fetch(daemon, path, headers=(), method="GET", trust=None):
    """Sends the path exactly as given. The response has a `body`."""
    link = socket.create_connection(daemon.address, PATIENCE_SECONDS)
    if trust:
        link = trust.wrap_socket(link, server_hostname="localhost")
    with link:
        return exchange(link, request_text(daemon, path, headers, method), method)


def exchange(link, text, method="GET"):
    """Sends the bytes on an open socket, and reads one response."""
    link.sendall(text)
    with http.client.HTTPResponse(link, method=method) as response:
        response.begin()
        response.body = response.read()
    return response


def read_to_end(link):
    return b"".join(iter(lambda: link.recv(1 << 16), b""))


def frame(payload, opcode=BINARY, last=True, masked=True):
    size, bit = len(payload), 0x80 * masked
    head = bytes([0x80 * last | opcode])
    if size < 126:
        head += bytes([bit | size])
    elif size < 65536:
        head += struct.pack("!BH", bit | 126, size)
    else:
        head += struct.pack("!BQ", bit | 127, size)
    if not masked:
        return head + payload
    mask = b"\x17\x00\xfe\x5a"
    hidden = int.from_bytes(payload, "big") ^ int.from_bytes(
        (mask * (size // 4 + 1))[:size], "big"
    )
    return head + mask + hidden.to_bytes(size, "big")


class WebSocket:
    """Takes the place of a Client's socket. `raw` is the one underneath."""

    def __init__(self, raw):
        self.raw = raw
        self.fileno = raw.fileno
        self.controls = []  # (opcode, payload)
        self.messages = []
        self._stream = raw.makefile("rb")
        status = self._stream.readline()
        assert status.startswith(b"HTTP/1.1 101 "), status
        headers = http.client.parse_headers(self._stream)
        assert headers["Sec-WebSocket-Accept"] == ACCEPT

    def send(self, data):
        self.raw.sendall(frame(bytes(data)))
        return len(data)

    def recv(self, _):
        while head := self._stream.read(2):
            assert head[0] & 0xF0 == 0x80 and not head[1] & 0x80
            size = head[1]
            if size >= 126:
                size = int.from_bytes(self._stream.read(2 if size == 126 else 8), "big")
                assert size >= (126 if head[1] == 126 else 65536)
            payload = self._stream.read(size)
            if head[0] & 0x0F == BINARY:
                self.messages.append(payload)
                return payload
            self.controls.append((head[0] & 0x0F, payload))
        return b""

    def close(self):
        self._stream.close()
        self.raw.close()


def upgrade(daemon, client, headers=(), early=b""):
    """Turns a client into a WebSocket one. `early` goes in the request's packet."""
    text = request_text(daemon, "/ws", {**UPGRADE, **dict(headers)})
    client.socket.sendall(text + early)
    client.socket = WebSocket(client.socket)
    return client
