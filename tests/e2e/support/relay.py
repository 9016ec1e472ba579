"""One lasting address in front of a daemon, whose connections a test can break."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, daemon):
        self.daemon = daemon
        self.drop_replies = False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.server = "127.0.0.1:%d" % self._listener.getsockname()[1]
        self._sockets = []
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def cut(self):
        while self._sockets:
            with contextlib.suppress(OSError):
                self._sockets.pop().shutdown(socket.SHUT_RDWR)
        self.drop_replies = False

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()
        self.cut()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                self._link(self._listener.accept()[0])

    def _link(self, near):
        far = socket.socket()
        # Small buffers let a client that stops reading be felt by the daemon.
        far.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16384)
        near.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 16384)
        if not self.daemon.process or far.connect_ex(self.daemon.address):
            near.close()
            far.close()
            return
        self._sockets += [near, far]
        for ends in [(near, far, False), (far, near, True)]:
            ends[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink, replies):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if not (replies and self.drop_replies):
                    sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
