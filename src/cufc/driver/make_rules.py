"""The rule for make that -M and -MD write: what a source's object and modules depend on."""

import os
import re
from pathlib import Path

from cufc.driver.options import MakeRule


def rule_text(rule: MakeRule, object_file: Path, modules: list[Path], read: list[Path]) -> str:
    """`read` starts with the source. `modules` are those that it defines."""
    made = {path.resolve() for path in modules}
    needed = list(dict.fromkeys(_escaped(str(path)) for path in read if path.resolve() not in made))
    objects = [_escaped(name) if is_plain else name for name, is_plain in rule.targets]
    objects = objects or [_escaped(str(object_file))]
    ours = [_escaped(str(path)) for path in modules if path.suffix == ".cufmod"]
    theirs = [_escaped(str(path)) for path in modules if path.suffix != ".cufmod"]
    lines = [f"{' '.join(theirs + objects)}: {' '.join(needed)}"]
    # Without a recipe, even an empty one, make would not notice in this run that they changed.
    lines += [f"{name}: {objects[0]} ;" for name in ours]
    lines += [f"{name}:" for name in needed[1:] if rule.has_empty_rules]
    return "\n".join(lines) + "\n"


def _escaped(name: str) -> str:
    name = name.removeprefix(os.path.join(Path.cwd(), ""))
    return re.sub(r"([ \t#:])", r"\\\1", name).replace("$", "$$")
