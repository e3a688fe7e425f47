"""`python warm_client.py SOCKET ARGUMENTS` has the server in warm_compiler.py run `cufc`."""

import marshal
import os
import socket
import sys


def run(address, arguments, folder, environment, streams):
    """Gives the exit status. `streams` are the descriptors of input, output and errors."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"."], streams)
        connection.sendall(marshal.dumps((arguments, folder, environment)))
        connection.shutdown(socket.SHUT_WR)
        return int(connection.recv(16))


if __name__ == "__main__":
    sys.exit(run(sys.argv[1], sys.argv[2:], os.getcwd(), dict(os.environ), [0, 1, 2]))
