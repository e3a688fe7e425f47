"""Free source form: lines to statements, with INCLUDE, `!@cuf` and directives."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from cufc import limits
from cufc.diagnostics import Diagnostics, Location, SourceError
from cufc.syntax import escapes
from cufc.syntax.kinds import Kind
from cufc.syntax.preprocessor import Line, Preprocessor
from cufc.syntax.statement import Segment, Statement, location_at

_INCLUDE = re.compile(r"""\s*include\s*(?:'([^']*)'|"([^"]*)")\s*(!.*)?$""", re.I)
_CUDA_SENTINEL = re.compile(r"\s*!@cuf(?=[\s&]|$)", re.I)
_OPENMP_SENTINEL = re.compile(r"\s*!\$(?=[\s&]|$)")
_OPENACC_SENTINEL = re.compile(r"\s*!@acc(?=[\s&]|$)", re.I)
_OUR_DIRECTIVE = re.compile(r"\s*!(?:\$(cuf|acc)(?=[\s&]|$)|(?:dir|pgi)\$(?=\s+ignore_tkr))", re.I)
_OTHER_DIRECTIVE = re.compile(r"\s*!(?:\$omp|\$acc|gcc\$|cufc\$)", re.I)
_SIGNIFICANT = re.compile(r"""(?=['"!;&\d])(?:\D|(?<![\w$])\d+[hH])""")
_NOT_BLANK = re.compile(r"\S")
_STRING_OR_ODD = re.compile(r"""'[^']*'?|"[^"]*"?|(?<![\w$])\d+[hH].*|([^ -~\t\f])""")


def with_cuda_lines_shown(lines: Iterable[Line]) -> Iterator[Line]:
    """For build tools, which look for USE statements in the preprocessed source."""
    for line in lines:
        sentinel = _CUDA_SENTINEL.match(line.text)
        skipped = sentinel.end() if sentinel else 0
        yield line._replace(text=" " * skipped + line.text[skipped:])


def with_openacc_lines_shown(text: str) -> str:
    """Likewise."""
    return re.sub(r"(?im)^([ \t]*)!@acc(?=[\s&]|$)", r"\1     ", text)


class FreeFormReader:
    reads_cuda_lines = True  # those that start with !@cuf or !$cuf
    reads_openacc = False  # likewise !$acc
    reads_openacc_lines = False  # and !@acc

    def __init__(self, preprocessor: Preprocessor, openmp: bool, diagnostics: Diagnostics) -> None:
        self._preprocessor = preprocessor
        self._openmp = openmp
        self._diagnostics = diagnostics
        self._finished: list[tuple[str, list[Segment], Kind]] = []  # text, lines and kind
        self._pieces: list[str] = []
        self._length = 0
        self._segments: list[Segment] = []
        self._kind = Kind.UNCLASSIFIED
        self._quote = ""
        self._hollerith_left = 0  # characters of a constant such as 5Hab!cd that are yet to come
        self._continued = False
        self.has_respelled_escapes = False
        self.has_read_openacc = False

    def read(self, path: Path) -> list[Statement]:
        return self.statements_of(self._preprocessor.lines(path))

    def statements_of(self, lines: Iterable[Line]) -> list[Statement]:
        for line in self._with_includes(lines):
            self._take(line)
        if self._continued:
            self._diagnostics.error(
                self._segments[-1].location,
                "the file ends in the middle of a continued statement",
                "finish the statement, or remove the last '&'",
            )
        # Splitting into words comes last, so that too large a file is refused before that work.
        if self._preprocessor.hides_quotes:
            self._finished = [self._respelled(*each) for each in self._finished]
        statements = [self._statement(*each) for each in self._finished]
        for statement in statements:
            statement.check_brackets()
        return statements

    def _respelled(
        self, text: str, segments: list[Segment], kind: Kind
    ) -> tuple[str, list[Segment], Kind]:
        if "\\" not in text:
            return text, segments, kind
        respelled, segments = escapes.respelled(text, segments)
        self.has_respelled_escapes |= respelled != text
        return respelled, segments, kind

    def _as_free_form(self, lines: Iterable[Line]) -> Iterable[Line]:
        return lines

    def _statement(self, text: str, segments: list[Segment], kind: Kind) -> Statement:
        return Statement(text, segments, kind)

    def _with_includes(self, lines: Iterable[Line]) -> Iterator[Line]:
        for line in self._as_free_form(lines):
            text = line.text
            if "!" in text:
                sentinel = _CUDA_SENTINEL.match(text) if self.reads_cuda_lines else None
                if self.reads_openacc_lines and not sentinel:
                    sentinel = _OPENACC_SENTINEL.match(text)
                    self.has_read_openacc |= bool(sentinel)
                if sentinel or (self._openmp and (sentinel := _OPENMP_SENTINEL.match(text))):
                    text = " " * sentinel.end() + text[sentinel.end() :]
                    line = line._replace(text=text)
            if self._continued or not (found := _INCLUDE.match(text)):
                yield line
                continue
            location = Location(line.file, line.number, found.start(found.lastindex or 0))
            try:
                name = found[1] or found[2] or ""
                included = self._preprocessor.include(name, Path(line.file), location, False)
                yield from self._with_includes(included)
            except SourceError as error:
                self._diagnostics.found.append(error.diagnostic)

    def _take(self, line: Line) -> None:
        text = line.text
        stripped = text.lstrip()
        if stripped.startswith("!"):
            directive = _OUR_DIRECTIVE.match(text)
            kind = Kind((directive[1] or "ignore_tkr").lower()) if directive else None
            if kind is Kind.KERNEL_DIRECTIVE and not self.reads_cuda_lines:
                return
            is_read = kind is not Kind.OPENACC or self.reads_openacc
            if directive and kind and is_read and (self._kind is kind or not self._continued):
                self._kind = kind
                self.has_read_openacc |= kind is Kind.OPENACC
                text = " " * directive.end() + text[directive.end() :]
                line, stripped = line._replace(text=text), text.lstrip()
            else:
                if _OTHER_DIRECTIVE.match(text) and not self._continued:
                    origin = Segment(0, Location(line.file, line.number, 1))
                    self._finished.append((text, [origin], Kind.DIRECTIVE))
                return
        elif stripped and self._kind is Kind.OPENACC:
            message = "this directive ends in '&', but its next line does not start with !$acc"
            self._diagnostics.error(self._segments[-1].location, message, "remove the '&'")
            self._continued = False
            self._finish()
        if stripped and not (self._kind is Kind.OPENACC and stripped.startswith("!")):
            start = self._resume(text, len(text) - len(stripped))
            self._scan(line, start)
        elif not self._continued:
            self._kind = Kind.UNCLASSIFIED

    def _resume(self, text: str, indent: int) -> int:
        """Where the line's part of the statement starts. Without an &, this follows gfortran."""
        if not self._continued:
            return 0
        if text[indent] == "&":
            return indent + 1
        if self._quote:
            return indent
        if not indent:
            self._pieces.append(" ")
            self._length += 1
        return int(indent > 1)  # leaves a column for the & that gfortran is given

    def _scan(self, line: Line, start: int) -> None:
        text = line.text
        end = len(text)
        self._continued = False
        plain_from = self._skip_hollerith(text, start)
        for found in _SIGNIFICANT.finditer(text, start):
            mark, at = found[0], found.start()
            if at < plain_from:
                continue
            if mark == "&":
                following = _NOT_BLANK.search(text, at + 1)
                if not following or (following[0] == "!" and not self._quote):
                    end, self._continued = at, True
                    break
            elif self._quote:
                self._quote = "" if mark == self._quote else self._quote
            elif mark == "!":
                end = at
                break
            elif mark == ";":
                self._append(line, start, at)
                self._finish()
                start = at + 1
            elif len(mark) > 1:
                self._hollerith_left = int(mark[:-1][-9:])
                plain_from = self._skip_hollerith(text, found.end())
            else:
                self._quote = mark
        self._append(line, start, end)
        if not self._continued:
            self._finish()

    def _skip_hollerith(self, text: str, start: int) -> int:
        """Where the constant ends, or the & that continues it."""
        if not self._hollerith_left:
            return start
        length = min(self._hollerith_left, len(text.rstrip().removesuffix("&")) - start)
        self._hollerith_left -= length
        return start + length

    def _append(self, line: Line, start: int, end: int) -> None:
        self._segments.append(Segment(self._length, Location(line.file, line.number, start + 1)))
        self._pieces.append(line.text[start:end])
        self._length += len(self._pieces[-1])
        limits.STATEMENT_CHARACTERS.check(self._length, self._segments[0].location)

    def _blank_if_odd(self, found: re.Match[str]) -> str:
        """Code pasted from a page has no-break spaces, and sometimes typographic marks."""
        odd = found[1]
        if odd and unicodedata.category(odd) not in ("Zs", "Cf"):
            name = unicodedata.name(odd, f"with code {ord(odd) & 0xFF}")
            message = f"the character {name} may stand only in a string or a comment"
            self._diagnostics.error(
                location_at(self._segments, found.start()), message, "type it again in plain ASCII"
            )
        return " " if odd else found[0]

    def _finish(self) -> None:
        text = "".join(self._pieces)
        if not (text.isascii() and text.isprintable()):
            text = _STRING_OR_ODD.sub(self._blank_if_odd, text)
        if text.strip():
            self._finished.append((text, self._segments, self._kind))
        self._pieces, self._segments, self._kind, self._quote = [], [], Kind.UNCLASSIFIED, ""
        self._length = self._hollerith_left = 0
