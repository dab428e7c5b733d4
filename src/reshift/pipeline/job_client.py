"""Stands in for `python SCRIPT`, and has job_server.py run the script. It imports little, so that it starts at once."""

import json
import os
import socket
import sys


def main(address: str, *arguments: str) -> int:
    is_script = len(arguments) == 1 and ".snakemake/scripts/" in arguments[0]
    with socket.socket(socket.AF_UNIX) as server:
        # The server's libraries are set to one thread.
        if not is_script or os.environ.get("OMP_NUM_THREADS") != "1" or server.connect_ex(address):
            os.execv(sys.executable, [sys.executable, *arguments])
        request = {"script": arguments[0], "folder": os.path.realpath("."), "environment": dict(os.environ)}
        server.sendall(json.dumps(request).encode() + b"\n")
        status = int(server.recv(16) or 1)
    if status < 0:
        print(f"reshift: a job was killed by signal {-status}; memory may have run out", file=sys.stderr)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
