"""What every kind of dummy argument and function result does around a call."""

from typing import Any, NamedTuple


class Call(NamedTuple):
    """One call of a host procedure. The lists have an item for each dummy."""

    values: list[Any]  # as the caller gave them
    taken: list[Any]
    slots: Any = None  # the buffer, once it is packed


class Dummy:
    """A call runs `take`, `before` and `slot`, and then `after`, or `abandon` if it fails.

    A launch runs only `take` and `slot`. An absent argument gets none of them. One that is not
    given, such as a result, starts at `before` with None.
    """

    is_array = False  # `take` gives an Array
    is_given = True  # by the caller
    may_be_given = False  # although it need not be
    is_returned = False  # the caller gets what `after` gives
    absent: Any = b""  # its slot then
    for_none: Any = None  # what `take` gets for None, unless that means absent
    position = -1  # among the dummies

    def __init__(self, described: dict[str, Any], procedure: str) -> None:
        self.name: str = described["name"]
        self.is_optional: bool = described.get("is_optional", False)
        self.described = described
        self.title = f"'{self.name}' of {procedure}"

    def take(self, value: Any) -> Any:
        """Checks a value, and gives it as bounds need it. No effects: a generic tries it too."""
        raise NotImplementedError

    def before(self, taken: Any, call: Call) -> Any:
        """Gives what the later steps get as `taken`. That lives until the call has ended."""
        return taken

    def slot(self, taken: Any) -> Any:
        """For the struct code that backends/python/trampolines.py chose."""
        raise NotImplementedError

    def after(self, taken: Any, call: Call) -> Any:
        return None

    def abandon(self, taken: Any) -> None:
        pass
