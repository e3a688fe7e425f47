"""Gives gfortran's messages the form of cufc's own, quoting the user's line as it was written."""

import re

from cufc.diagnostics import Diagnostic, Location

_MESSAGE = re.compile(
    r"(.+?):(\d+):(\d+)(?:-\d+)?: (Fatal Error|Error|Warning|Note|error|warning|note): (.*)"
)
_NOISE = re.compile(r"compilation terminated\.|.*: (In|At) .*:|\s*(inlined from|Included at) .*")
# Stubs and generated code leave things unused that the user's source does use.
_ABOUT_GENERATED_CODE = re.compile(r".*'(__)?cufc_|Type specified for intrinsic function")
_ACCEPTED_EXTENSION = "BOZ literal constant"


def translate(output: str, rewritten: set[tuple[str, int]]) -> list[Diagnostic | str]:
    """`rewritten` holds the lines whose columns are not the user's."""
    messages: list[Diagnostic | str] = []
    for line in output.splitlines():
        if found := _MESSAGE.fullmatch(line):
            file, number, column, level, text = found.groups()
            severity = level.lower().removeprefix("fatal ")
            is_rewritten = (file, int(number)) in rewritten
            is_unused = is_rewritten and "-Wunused" in text
            is_ours = _ABOUT_GENERATED_CODE.match(text) or text.startswith(_ACCEPTED_EXTENSION)
            if re.fullmatch(r"\(\d\)", text) or (severity == "warning" and (is_unused or is_ours)):
                continue
            location = Location(file, int(number), 0 if is_rewritten else int(column))
            text = re.sub(r" at \(1\)(?! and)", "", text)
            messages.append(Diagnostic(location, text, severity=severity))
        elif line and not _NOISE.fullmatch(line):
            messages.append(line)
    return list(dict.fromkeys(messages))
