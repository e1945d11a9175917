"""The suppression of the message that LiteRT prints when it creates its delegate.

LiteRT has no switch for this message, and prints it with C's `fprintf(stderr, ...)`. That stream is given a
temporary buffer, which is then discarded. Swapping file descriptor 2 instead would close the console handle that
Windows programs keep, and would swallow what Python writes meanwhile.
"""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_BUFFERED, _UNBUFFERED = 0, 4 if sys.platform == "win32" else 2  # _IOFBF and _IONBF of stdio.h
_BUFFER_BYTES = 4096
_lock = threading.Lock()


@contextmanager
def without_chatter() -> Iterator[None]:
    """Drop what native code prints on its standard error stream."""
    libc = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    stream, buffer = _standard_error(libc), ctypes.create_string_buffer(_BUFFER_BYTES)
    with _lock:
        libc.setvbuf(stream, buffer, _BUFFERED, ctypes.c_size_t(_BUFFER_BYTES))
        try:
            yield
            _discard_buffered(libc, stream)
        finally:
            libc.setvbuf(stream, None, _UNBUFFERED, ctypes.c_size_t(0))


def _standard_error(libc: ctypes.CDLL) -> ctypes.c_void_p:
    if sys.platform == "win32":
        libc.__acrt_iob_func.restype = ctypes.c_void_p
        return ctypes.c_void_p(libc.__acrt_iob_func(2))
    return ctypes.c_void_p.in_dll(libc, "__stderrp" if sys.platform == "darwin" else "stderr")


def _discard_buffered(libc: ctypes.CDLL, stream: ctypes.c_void_p) -> None:
    if sys.platform == "win32":
        # There is no fpurge. The stream's write position goes back to the start of its buffer.
        start, position = ctypes.POINTER(ctypes.c_void_p)(), ctypes.POINTER(ctypes.c_void_p)()
        libc._get_stream_buffer_pointers(stream, ctypes.byref(start), ctypes.byref(position), None)
        position[0] = start[0]
    else:
        libc["fpurge" if sys.platform == "darwin" else "__fpurge"](stream)
