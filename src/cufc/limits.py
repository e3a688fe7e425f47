"""How large a source may be. Each limit is far above what people write.

Without them, a few lines could take all of a machine's time or memory. docs/language.md has
a row for each.
"""

from typing import NamedTuple

from cufc.diagnostics import CompileError, Diagnostic, Location


class Limit(NamedTuple):
    most: int
    problem: str  # has a place for `most`
    help: str

    def check(self, amount: int, location: Location) -> None:
        if amount > self.most:
            raise self.refusal(location)

    def refusal(self, location: Location) -> CompileError:
        """It ends the file at once, since going on would only meet the limit again."""
        return CompileError([Diagnostic(location, self.problem.format(self.most), self.help)])


class Budget:
    """A limit on a running total."""

    def __init__(self, limit: Limit) -> None:
        self._limit = limit
        self.spent = 0

    def spend(self, amount: int, location: Location) -> None:
        self.spent += amount
        self._limit.check(self.spent, location)


_SPLIT_FILE = "split the file, or look for a file that is included over and over"
_SPLIT_STATEMENT = "split it into several statements"
_FIND_MACRO = "look for a macro that repeats another many times"
_FILL_LATER = "make it a variable, and fill it when the program runs"

SOURCE_BYTES = Limit(
    64_000_000, "this file, with what it includes, has more than {:,} bytes", _SPLIT_FILE
)
SOURCE_LINES = Limit(
    1_000_000, "this file, with what it includes, has more than {:,} lines", _SPLIT_FILE
)
STATEMENT_CHARACTERS = Limit(
    10_000_000, "this line or statement has more than {:,} characters", _SPLIT_STATEMENT
)
INCLUDE_DEPTH = Limit(200, "includes nest more than {:,} deep", "look for one that includes itself")
INCLUDES = Limit(50_000, "files are included more than {:,} times", _SPLIT_FILE)
MACRO_DEPTH = Limit(2_000, "macros nest more than {:,} deep", _FIND_MACRO)
MACRO_TOKENS_IN_LINE = Limit(
    2_000_000, "the macros of this line expand to more than {:,} tokens", _FIND_MACRO
)
MACRO_TOKENS_IN_FILE = Limit(
    10_000_000, "the macros of this file expand to more than {:,} tokens", _FIND_MACRO
)
BRACKET_DEPTH = Limit(5_000, "brackets nest more than {:,} deep", _SPLIT_STATEMENT)
EXPRESSION_DEPTH = Limit(
    20_000, "this expression has more than {:,} terms or levels", _SPLIT_STATEMENT
)
CONSTRUCT_DEPTH = Limit(
    1_000, "constructs nest more than {:,} deep", "move the inner ones into a procedure"
)
BRANCHES = Limit(
    20_000, "this construct has more than {:,} branches", "look the answer up in an array"
)
TYPE_DEPTH = Limit(1_000, "types nest more than {:,} deep", "hold the inner one by a pointer")
TYPE_COMPONENTS = Limit(
    1_000_000,
    "this type, with the types in it, has more than {:,} components",
    "use arrays, or hold the inner types by pointers",
)
CONSTANT_ELEMENTS = Limit(5_000_000, "this constant has more than {:,} elements", _FILL_LATER)
CONSTANT_CHARACTERS = Limit(50_000_000, "this text has more than {:,} characters", _FILL_LATER)
INITIALIZED_ELEMENTS = Limit(
    500_000_000,
    "this data has an initial value, and more than {:,} elements",
    "fill it when the program runs",
)
COPIED_TOKENS = Limit(
    1_000_000,
    "internal procedures, statement functions and constants expand to more than {:,} tokens here",
    "make them device procedures of a module",
)
MODULE_FILE_BYTES = Limit(
    256_000_000, "the file of this module holds more than {:,} bytes", "split the module"
)
