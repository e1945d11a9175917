"""The address of the review page.

A study's next review uses the same address, so that a tab that is still open can save its edits.
"""

import json
import secrets
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from featurex.errors import InputError
from featurex.store.documents import json_digest, read_json
from featurex.store.outputs import user_cache

HOST = "127.0.0.1"


@dataclass
class Address:
    port: int
    token: str

    def __str__(self) -> str:
        return f"http://{HOST}:{self.port}/?token={self.token}"


def listen(study: Path, port: int) -> tuple[socket.socket, Address]:
    """Open the page's port. Port 0 means the port of the study's last review, or else any free port."""
    with suppress(OSError):
        if (earlier := read_json(_address_file(study), Address, derived=True)) and port in (0, earlier.port):
            return socket.create_server((HOST, earlier.port)), earlier
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"Port {port} is in use, or you are not allowed to open it. Give another `port`, or leave it out."
        ) from error
    address, note = Address(listener.getsockname()[1], secrets.token_urlsafe(24)), _address_file(study)
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.touch(mode=0o600)
        note.write_text(json.dumps(vars(address)), encoding="utf-8")
    return listener, address


def _address_file(study: Path) -> Path:
    """Return the file that stores the address. It is in the user's cache, since others may read the study."""
    return user_cache() / "reviews" / f"{json_digest(str(study.resolve()))}.json"
