"""A logical statement: continuation lines joined, comments dropped, and split into words."""

import re
from bisect import bisect_right
from typing import NamedTuple

from cufc.diagnostics import Location

# The lexer takes anything: host statements that cufc cannot read still reach gfortran.
_WORD = re.compile(
    r"""
      [boz](?:'[\da-f]*'|"[\da-f]*")
    | [a-z_][\w$]* | \d+_(?=['"])
    | (?:\d+\.(?![a-z]+\.)\d*|\.\d+|\d+)(?:[edq][-+]?\d+)?(?:_\w+)?
    | '(?:[^']|'')*'|"(?:[^"]|"")*"
    | \.(?:true|false)\._\w+ | \.[a-z]+\.
    | <<<|>>>|\*\*|//|==|/=|<=|>=|=>|::|\.\.
    | \S
    """,
    re.I | re.X | re.A,
)


class Segment(NamedTuple):
    """The part of a statement that stands on one line."""

    offset: int  # in the statement's text
    location: Location


def location_at(segments: list[Segment], offset: int) -> Location:
    index = bisect_right(segments, offset, key=lambda segment: segment.offset) - 1
    start, (file, line, column) = segments[index]
    return Location(file, line, column + offset - start)


class Statement:
    __slots__ = ("ends", "first", "kind", "label", "name", "segments", "starts", "text", "words")

    def __init__(self, text: str, segments: list[Segment], kind: str = "") -> None:
        self.text = text
        self.segments = segments
        self.kind = kind
        self.label = ""
        self.name = ""  # of the construct that this statement opens
        self.first = 0  # index of the first word after the label and the construct name
        found = list(_WORD.finditer(text))
        self.words = [word[0].lower() for word in found]
        self.starts = [word.start() for word in found]
        self.ends = [word.end() for word in found]

    @property
    def location(self) -> Location:
        return self.location_of(self.first)

    def location_of(self, word: int) -> Location:
        offset = self.starts[word] if word < len(self.starts) else len(self.text.rstrip())
        return location_at(self.segments, offset)

    def text_of(self, first: int, end: int) -> str:
        """The source text of words `first` up to, but not including, `end`."""
        return self.text[self.starts[first] : self.ends[end - 1]] if end > first else ""

    def respell(self, texts: dict[int, str]) -> None:
        """Gives some words, by index, another text. `words` stays as it is."""
        for at, text in texts.items():
            start, end = self.starts[at], self.ends[at]
            growth = len(text) - (end - start)
            self.text = self.text[:start] + text + self.text[end:]
            self.starts[at + 1 :] = [offset + growth for offset in self.starts[at + 1 :]]
            self.ends[at:] = [offset + growth for offset in self.ends[at:]]
            # A line that began inside the word now begins after it.
            self.segments = [
                Segment(max(offset, end) + growth if offset > start else offset, location)
                for offset, location in self.segments
            ]

    def closing(self, opening: int) -> int:
        """The index of the bracket that closes the one at `opening`, or of the last word."""
        depth = 0
        for index in range(opening, len(self.words)):
            word = self.words[index]
            if word in ("(", "["):
                depth += 1
            elif word in (")", "]"):
                depth -= 1
                if depth == 0:
                    return index
        return len(self.words) - 1

    def tail(self, first: int) -> "Statement":
        """The same text, read from word `first`: the action of a logical IF."""
        action = Statement("", self.segments)
        action.text, action.first = self.text, first
        action.words, action.starts, action.ends = self.words, self.starts, self.ends
        return action


def is_name(word: str) -> bool:
    return (word[:1].isalpha() or word[:1] == "_") and word[-1] not in "'\""
