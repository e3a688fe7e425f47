"""Fixed source form: its lines become free-form lines, with their columns unchanged."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cufc.diagnostics import Diagnostics
from cufc.syntax.blanks import respaced
from cufc.syntax.free_form import FreeFormReader
from cufc.syntax.kinds import Kind
from cufc.syntax.preprocessor import Line, Preprocessor
from cufc.syntax.statement import Segment, Statement

_DIRECTIVE = re.compile(r"[c*!](\$(?:cuf|omp|acc)|(?:dir|pgi|gcc)\$)", re.I)
_INDENTED_DIRECTIVE = re.compile(r"\s+!(\$cuf|\$acc|(dir|pgi|gcc)\$)", re.I)
_CUDA_SENTINEL = re.compile(r"[c*!]@cuf", re.I)
_OPENACC_SENTINEL = re.compile(r"[c*!]@acc", re.I)
_OPENMP_SENTINEL = re.compile(r"[c*!]\$(?=[ \d]{3}|[ \d]*\t)", re.I)
_TAB_FORM = re.compile(r"([ \d]{0,5})\t([1-9]?)")
_INCLUDE = re.compile(r"""\s*include\s*['"]""", re.I)
_SIGNIFICANT = re.compile(r"""['"!]|(?<=[,(/=*])\s*(\d+)\s*h""", re.I)
_FIRST_COLUMN = 6


@dataclass
class _Open:
    """A string or a Hollerith constant that goes on in the next line."""

    quote: str = ""
    characters: int = 0


class FixedFormReader(FreeFormReader):
    def __init__(
        self, preprocessor: Preprocessor, openmp: bool, diagnostics: Diagnostics, width: int
    ) -> None:
        """Columns past `width` are ignored, unless it is 0."""
        super().__init__(preprocessor, openmp, diagnostics)
        self._width = width

    def _statement(self, text: str, segments: list[Segment], kind: Kind) -> Statement:
        statement = Statement(text, segments, kind)
        return respaced(statement) if kind is Kind.UNCLASSIFIED else statement

    def _as_free_form(self, lines: Iterable[Line]) -> Iterator[Line]:
        held: Line | None = None  # until it is known whether the next line continues it
        unclosed = _Open()
        for line in lines:
            text = self._in_columns(line.text)
            if not text.strip():
                continue
            if text[1:5].lower() == "$acc" and text[0] == "!" and not self.reads_openacc:
                continue
            sentinel = "!" + text[1:5] if text[0] == "!" else ""
            continues = text[5:6] not in ("", " ", "0") and not _INCLUDE.match(text)
            if held:
                # Blanks count in a directive, so those up to the margin end its last word.
                is_short = held.text.startswith("!") and len(held.text) != self._width
                yield held._replace(text=held.text + (" &" if is_short else "&") * continues)
            unclosed = unclosed if continues else _Open()
            label = sentinel or (text[:5].replace(" ", "") * (not continues)).ljust(5)
            code = self._code_in(text[_FIRST_COLUMN:], unclosed)
            if _INCLUDE.match(text):
                label, code = "", text
            held = line._replace(text=label + ("&" if continues else " ") + code)
        if held:
            yield held

    def _in_columns(self, text: str) -> str:
        """Empty for a comment. A directive starts with `!`, and a tab has become blanks."""
        if _CUDA_SENTINEL.match(text) and self.reads_cuda_lines:
            text = " " * 5 + text[5:]
        elif _OPENACC_SENTINEL.match(text) and self.reads_openacc_lines:
            text, self.has_read_openacc = " " * 5 + text[5:], True
        elif self._openmp and _OPENMP_SENTINEL.match(text):
            text = "  " + text[2:]
        if _INDENTED_DIRECTIVE.match(text):
            return text.lstrip()
        if _DIRECTIVE.match(text):
            text = text[:5] + " " + text[6:] if text[5:6] == "\t" else text  # no continuation
            return "!" + text[1 : self._width or None]
        if text[:1] in "cC*!dD":
            return ""
        if tabbed := _TAB_FORM.match(text):
            text = tabbed[1].ljust(5) + (tabbed[2] or " ") + text[tabbed.end() :]
        is_comment = text.lstrip().startswith("!") and text.index("!") != _FIRST_COLUMN - 1
        cut = text.encode(errors="surrogateescape")[: self._width or None]  # gfortran counts bytes
        return "" if is_comment else cut.decode(errors="surrogateescape")

    def _code_in(self, text: str, unclosed: _Open) -> str:
        """Without its comment. A constant that is left open takes the blanks up to the margin."""
        plain_from = unclosed.characters
        for found in _SIGNIFICANT.finditer("," + text, 1):
            if found.start() - 1 < plain_from:
                continue
            if unclosed.quote:
                unclosed.quote = "" if found[0] == unclosed.quote else unclosed.quote
            elif found[0] == "!":
                return text[: found.start() - 1]
            elif not found[1]:
                unclosed.quote = found[0]
            elif not re.search(r"[a-z]\s*\*$", text[: found.start() - 1], re.I):  # real*8 h
                plain_from = found.end() - 1 + int(found[1][-9:])
        if unclosed.quote or plain_from > len(text):
            extra_bytes = len(text.encode(errors="surrogateescape")) - len(text)
            text = text.ljust(self._width - _FIRST_COLUMN - extra_bytes)
        unclosed.characters = max(plain_from - len(text), 0)
        return text
