"""The rule for make that -M and -MD write: what a source's object and modules depend on."""

import os
import re
from pathlib import Path

from cufc.driver.options import MakeRule


def rule_text(rule: MakeRule, object_file: Path, modules: list[Path], read: list[Path]) -> str:
    """`read` starts with the source. `modules` are those that it defines."""
    made = {path.resolve() for path in modules}
    needed = list(dict.fromkeys(_escaped(str(path)) for path in read if path.resolve() not in made))
    targets = [_escaped(str(path)) for path in modules]
    targets += [_escaped(name) if is_plain else name for name, is_plain in rule.targets]
    targets += [] if rule.targets else [_escaped(str(object_file))]
    lines = [f"{' '.join(targets)}: {' '.join(needed)}"]
    lines += [f"{name}:" for name in needed[1:] if rule.has_empty_rules]
    return "\n".join(lines) + "\n"


def _escaped(name: str) -> str:
    name = name.removeprefix(os.path.join(Path.cwd(), ""))
    return re.sub(r"([ \t#:])", r"\\\1", name).replace("$", "$$")
