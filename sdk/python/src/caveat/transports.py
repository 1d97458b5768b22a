"""Each transport sends one event and returns its answer, or raises OSError or HTTPException."""

import http.client
import os
import select
import socket
import subprocess
import threading
import urllib.parse
import weakref
from collections.abc import Sequence


class Child:
    """A `caveat check` process."""

    def __init__(self, argv: Sequence[str], timeout: float) -> None:
        self._argv, self._timeout = argv, timeout
        self._start()

    def _start(self) -> None:
        # Unlike a pipe, a socket can time out. In a session of its own, the gate outlives a Ctrl-C that is caught.
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                fd = theirs.fileno()
                process = subprocess.Popen(self._argv, stdin=fd, stdout=fd, start_new_session=True)
            except OSError:
                ours.close()
                raise
        ours.settimeout(self._timeout)
        self._socket, self._owner, self._turn = ours, os.getpid(), threading.Lock()
        self._stop = weakref.finalize(self, _stop, ours, process, self._owner)

    def exchange(self, event: bytes) -> bytes:
        if self._owner != os.getpid():
            # After a fork, two processes would read each other's answers.
            self._start()
        with self._turn:
            if not self._stop.alive:
                raise ConnectionError("its process has ended; open a new Gate")
            try:
                self._socket.sendall(event + b"\n")
                answer = b""
                while not answer.endswith(b"\n"):
                    if not (more := self._socket.recv(1 << 16)):
                        raise ConnectionError("its process has ended; open a new Gate")
                    answer += more
                return answer
            except BaseException:
                # An answer that came late would be taken for the next call's.
                self._stop()
                raise

    def close(self) -> None:
        self._stop()


def _stop(connection: socket.socket, process: subprocess.Popen[bytes], owner: int) -> None:
    connection.close()
    if owner == os.getpid():
        process.kill()  # every answer's receipt was written before it
        process.wait()


class Server:
    """The check route of `caveat serve`."""

    def __init__(self, url: str, token: str, timeout: float) -> None:
        parts = urllib.parse.urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise ValueError("the url must start with http:// or https://")
        self._connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        self._host, self._path, self._timeout = parts.netloc, parts.path.rstrip("/") + "/api/v1/check", timeout
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._idle: list[http.client.HTTPConnection] = []
        self._owner = os.getpid()

    def exchange(self, event: bytes) -> bytes:
        connection = self._connection()
        try:
            connection.request("POST", self._path, event, self._headers)
            response = connection.getresponse()
            answer = response.read()
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        if response.status != http.client.OK:
            raise ConnectionError(f"the server answered {response.status}: {answer[:300].decode(errors='replace')}")
        return answer

    def _connection(self) -> http.client.HTTPConnection:
        if self._owner != os.getpid():
            self._owner, self._idle = os.getpid(), []
        try:
            connection = self._idle.pop()
        except IndexError:
            return self._connect(self._host, timeout=self._timeout)
        # A check must not be sent twice, so a connection that the server has dropped is noticed before it is used.
        if connection.sock and _readable(connection.sock):
            connection.close()
        return connection

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


def _readable(connection: socket.socket) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))
