import socket
import time

import pytest

from marketday.errors import PageError

BODY = b"a\r\nContent-Length: 1\r\nContent-Length: 1\r\n\r\n"


def answering(lengths, piece=1000):
    """Keeps the connection open, so the page is the second response on it, after robots.txt."""

    def answer(connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        reply = b"HTTP/1.1 200 OK\r\n" + lengths + b"\r\n\r\n" + BODY
        while connection.recv(9999):
            for at in range(0, len(reply), piece):
                connection.sendall(reply[at : at + piece])
                time.sleep(0.001)

    return answer


@pytest.mark.parametrize("piece", [1000, 7])
@pytest.mark.parametrize(
    "lengths",
    [b"Content-Length: 43\r\nServer: old\r\ncontent-length:43 ", b"Content-Length: 43, 43"],
)
def test_repeated_equal_length_is_accepted(fetch, raw_server, lengths, piece):
    response = fetch(f"http://{raw_server(answering(lengths, piece))}/")
    assert (response.body, response.header("Content-Length")) == (BODY, "43")


@pytest.mark.parametrize(
    "lengths", [b"Content-Length: 9\r\nContent-Length: 43", b"Content-Length: 9, 43"]
)
def test_lengths_that_differ_are_refused(fetch, raw_server, lengths):
    with pytest.raises(PageError, match="has no valid HTTP response"):
        fetch(f"http://{raw_server(answering(lengths))}/")
