"""The folders of src/cufc import one way, and only syntax/ sees the words of a statement."""

import ast

from package import nodes_by_file

LOOKED_AT = (ast.Import, ast.ImportFrom, ast.Attribute)
FOR_ALL = ["diagnostics", "limits"]
# Each may also import whatever these may import.
IMPORTS = {
    "diagnostics": [],
    "limits": ["diagnostics"],
    "syntax": FOR_ALL,
    "ir": FOR_ALL,
    "semantics": ["syntax", "ir.types", "ir.intrinsics"],
    "analysis": ["semantics", "ir.polynomials"],
    "scheduling": ["analysis"],
    "lowering": ["analysis", "ir"],
    "transforms": ["ir"],
    "backends": ["transforms"],
    "libraries": [],
    "driver": ["scheduling", "lowering", "backends", "libraries"],
    "api": ["driver"],
}


def nodes_by_folder():
    for path, nodes in nodes_by_file().items():
        folder = path.parts[0].removesuffix(".py")
        if not folder.startswith("__"):  # the entry points stand above all folders
            yield from ((folder, path, node) for node in nodes if isinstance(node, LOOKED_AT))


def imported_by(node):
    if isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def reach(folder):
    return {folder}.union(*map(reach, IMPORTS.get(folder, [])))


def test_imports_run_one_way():
    upward = [
        f"{path}:{node.lineno} imports {name}"
        for folder, path, node in nodes_by_folder()
        for name in imported_by(node)
        if name.startswith("cufc.") and name != "cufc.__version__"
        if not any(f"{name}.".startswith(f"cufc.{each}.") for each in reach(folder))
    ]
    assert not upward, "\n".join(upward)


def test_only_syntax_sees_words():
    outside = [
        f"{path}:{node.lineno}"
        for folder, path, node in nodes_by_folder()
        if folder != "syntax"
        if (isinstance(node, ast.Attribute) and node.attr in ("words", "Cursor"))
        or any(name.endswith(".Cursor") for name in imported_by(node))
    ]
    assert not outside, "\n".join(outside)
