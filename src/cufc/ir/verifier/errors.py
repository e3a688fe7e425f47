"""What the verifier raises."""

from cufc.diagnostics import Location


class InvalidIR(Exception):
    def __init__(self, location: Location, problem: str) -> None:
        super().__init__(f"{location}: {problem}")
