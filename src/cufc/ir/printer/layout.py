"""The punctuation that host and device IR share."""

from collections.abc import Iterable, Iterator


def join(items: Iterable[str]) -> str:
    return ", ".join(items)


def nested(header: str, lines: Iterable[str]) -> Iterator[str]:
    yield header + " {"
    yield from ("  " + line for line in lines)
    yield "}"


def clauses(**options: str) -> str:
    return "".join(f" {name}({value})" for name, value in options.items() if value)
