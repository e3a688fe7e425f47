"""The line of Python that launches a kernel, as the runtime takes it for its messages."""

import ctypes
import os
import struct
import sys
from types import CodeType, FrameType

_ADDRESS = struct.Struct("P")
_FOLDER = os.path.dirname(__file__) + os.sep
_MOST_REMEMBERED_CALLS = 4096

_texts: dict[str, ctypes.Array[ctypes.c_char]] = {}  # which graphs and profiles point to
# By the identity of the code, which the entry keeps alive, and the offset of the call in it.
_calls: dict[tuple[int, int], tuple[bytes, CodeType]] = {}


def place() -> bytes:
    """The address of the text 'FILE:LINE', for the nearest caller outside this package."""
    frame = sys._getframe(2)
    while True:
        code = frame.f_code
        key = id(code), frame.f_lasti
        if key in _calls:
            return _calls[key][0]
        if text := text_for(frame):
            break
        assert frame.f_back
        frame = frame.f_back
    if len(_calls) >= _MOST_REMEMBERED_CALLS:
        _calls.clear()
    address = _ADDRESS.pack(text)
    _calls[key] = address, code
    return address


def text_for(frame: FrameType) -> int:
    """The address of its text, or 0 if it is of this package and has a caller."""
    file = frame.f_code.co_filename
    if file.startswith(_FOLDER) and frame.f_back:
        return 0
    text = f"{file}:{frame.f_lineno}"
    return ctypes.addressof(_texts.setdefault(text, ctypes.create_string_buffer(os.fsencode(text))))
