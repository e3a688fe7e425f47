"""Sorts of data as sets of bits: what a kernel may store, and what the host reads for a launch.

Two sets that share no bit cannot mean the same memory, whichever files they come from. So a loop
whose bound is `grid%n` need not wait for a kernel that sets only reals, or `particle%cell`.
"""

from zlib import crc32

from cufc.ir.types import Record, Scalar, Storage, Type

ANYTHING = 2**32 - 1
# Each has a bit for scalars, one for elements, and the rest for the names of components.
_OF_COUNTS, _OF_FRACTIONS = range(24), range(24, 32)


def scalar(category: str) -> int:
    return 1 << _bits_for(category)[0]


def element(category: str) -> int:
    return 1 << _bits_for(category)[1]


def component(category: str, name: str) -> int:
    bits = _bits_for(category)[2:]
    return 1 << bits[crc32(name.encode()) % len(bits)]


def any_of(category: str) -> int:
    return sum(1 << each for each in _bits_for(category))


def within(type: Type, name: str) -> int:
    """All of a component."""
    match type:
        case Scalar():
            return component(type.category, name)
        case Storage(element=Scalar(category="character")):
            return component("character", name) | element("character")
        case Storage(element=Scalar() as each):
            return element(each.category)
        case Storage():
            return within(type.element, name)
        case Record():
            found = 0
            for field in type.fields:
                found |= within(field.type, field.name)
            return found
    return 0


def _bits_for(category: str) -> range:
    return _OF_FRACTIONS if category in ("real", "complex") else _OF_COUNTS
