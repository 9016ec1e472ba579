"""A plain MessagePack-RPC client, which knows nothing of the daemon's own code."""

import contextlib
import itertools
import select
import socket

import msgpack
import pytest

from .waiting import PATIENCE_SECONDS

REQUEST, RESPONSE, NOTIFICATION = range(3)

# Where the options go, for the methods whose argument before them may be left out.
OPTIONS_POSITION = {"call": 2, "send": 3, "snapshot": 1}


class WireError(Exception):
    """An error reply. `fields` is the whole map."""

    def __init__(self, fields):
        super().__init__(f"{fields['code']}: {fields['message']}")
        self.fields = fields
        self.code = fields["code"]
        self.message = fields["message"]


class Closed(Exception):
    """The daemon closed the connection."""


@contextlib.contextmanager
def fails(code, *words):
    """Expects an error reply with this code, whose message has each of the words."""
    with pytest.raises(WireError) as caught:
        yield caught
    assert caught.value.code == code, str(caught.value)
    for word in words:
        assert str(word) in caught.value.message


def pack_request(request_id, method, *args):
    return msgpack.packb([REQUEST, request_id, method, args])


class Client:
    """Any other attribute is a wire method, and its keywords are the options map:

    client.create({"Health": {"value": 5}}, count=3)
    """

    def __init__(self, address, receive_buffer_bytes=None):
        self.socket = socket.socket(
            socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        )
        if receive_buffer_bytes:
            self.socket.setsockopt(
                socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer_bytes
            )
        self.socket.settimeout(PATIENCE_SECONDS)
        self.socket.connect(address)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.notifications = []  # (method, first argument), not yet taken
        self.reply_order = []  # the id of every reply so far
        self.received = bytearray()  # every byte so far
        self._replies = {}
        self._ids = itertools.count(1)
        self._unpacker = msgpack.Unpacker(strict_map_key=False, max_buffer_size=2**30)

    def __getattr__(self, method):
        if method.startswith("_"):
            raise AttributeError(method)

        def call(*args, **options):
            if options:
                gap = OPTIONS_POSITION.get(method, 0) - len(args)
                args = (*args, *[None] * gap, options)
            return self.request(method, *args)

        return call

    def request(self, method, *args):
        return self.finish(self.begin(method, *args))

    def begin(self, method, *args):
        """Sends a request without waiting, and returns its id for `finish`."""
        request_id = next(self._ids)
        self.write_bytes(pack_request(request_id, method, *args))
        return request_id

    def finish(self, request_id):
        """Waits for a reply. Returns its result or raises its WireError."""
        outcome = self.outcome(request_id)
        if isinstance(outcome, WireError):
            raise outcome
        return outcome

    def outcome(self, request_id):
        """Waits for a reply. Returns its result or its WireError."""
        while request_id not in self._replies:
            self.receive()
        return self._replies.pop(request_id)

    def pipeline(self, *requests):
        """Sends each (method, *args) in one write, and returns their outcomes."""
        ids = [next(self._ids) for _ in requests]
        self.write_bytes(b"".join(pack_request(i, *r) for i, r in zip(ids, requests)))
        return [self.outcome(request_id) for request_id in ids]

    def notify(self, method, *args):
        self.write_bytes(msgpack.packb([NOTIFICATION, method, args]))

    def notification(self, method):
        """Waits for the oldest notification of that name, and takes its argument."""
        while True:
            for position, (name, _) in enumerate(self.notifications):
                if name == method:
                    return self.notifications.pop(position)[1]
            self.receive()

    def events(self):
        """Takes each (name, payload) that the game had sent by now."""
        self.ping()
        taken = [event for method, event in self.notifications if method == "event"]
        self.notifications[:] = [n for n in self.notifications if n[0] != "event"]
        return [(event["name"], event["payload"]) for event in taken]

    def write_bytes(self, data):
        """Reads while it cannot write, so that a long pipeline cannot deadlock."""
        rest = memoryview(data)
        poll = select.poll()
        poll.register(self.socket, select.POLLIN | select.POLLOUT)
        while rest:
            ready = poll.poll(PATIENCE_SECONDS * 1000)
            assert ready, "the daemon neither reads nor writes"
            if not ready[0][1] & select.POLLOUT:
                self.receive()
                continue
            try:
                rest = rest[self.socket.send(rest) :]
            except ConnectionError as cause:
                raise Closed(self.notifications) from cause

    def wait_closed(self):
        """Reads to the end of the stream, and returns its `closing` notification."""
        with contextlib.suppress(Closed):
            while True:
                self.receive()
        return dict(self.notifications).get("closing")

    def close(self):
        self.socket.close()

    def receive(self):
        """Waits for more bytes, and files the messages that they finish."""
        try:
            data = self.socket.recv(1 << 18)
        except ConnectionResetError:
            data = b""
        if not data:
            raise Closed(self.notifications)
        self.received += data
        self._unpacker.feed(data)
        for message in self._unpacker:
            self._file(message)

    def _file(self, message):
        if message[0] == NOTIFICATION:
            _, method, (argument,) = message
            self.notifications.append((method, argument))
            return
        kind, request_id, error, result = message
        assert kind == RESPONSE and (error is None or result is None), message
        self.reply_order.append(request_id)
        self._replies[request_id] = result if error is None else WireError(error)
