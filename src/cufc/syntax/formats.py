"""Finds formats such as `(f, i)`, whose widths nvfortran fills in."""

import re

_CONTINUATION = re.compile(r"&\n(?:#.*\n)?\s*&")
_FORMAT_OR_STRING = re.compile(
    r"""^\s*\d+\s*format\s*(\(.*)|'([^'\n]*)'|"([^"\n]*)\"""", re.I | re.M
)
_DESCRIPTOR = r"\s*(?:\d+p)?\d*\s*(?:[ifgdeobzl]|e[sn])\s*[,)/:]"
# A string may be a whole format, or a later part of one.
_WITHOUT_WIDTH = re.compile(rf"(?:\s*(?=[(,]).*[(,/:])?{_DESCRIPTOR}", re.I)


def has_format_without_width(fortran: str) -> bool:
    found = _FORMAT_OR_STRING.finditer(_CONTINUATION.sub("", fortran))
    return any(_WITHOUT_WIDTH.match(each[each.lastindex or 0]) for each in found)
