"""A package runs only with the cufc that built it, so its project must tell pip which that is."""

import re
import tomllib
from pathlib import Path

from cufc import __version__
from cufc.driver.errors import BuildError

_CUFC = re.compile(r"\s*cufc\s*(?:\[[^]]*\])?(?![\w.-])(.*)", re.I)


def check(source: Path) -> None:
    """Of the nearest project around `source`, if cufc is among the tools that build it."""
    files = (folder / "pyproject.toml" for folder in source.resolve().parents)
    if not (file := next(filter(Path.is_file, files), None)):
        return
    try:
        settings = tomllib.loads(file.read_text("utf-8"))
        is_built_by_cufc = _versions_in(settings.get("build-system", {}).get("requires", []))
        project = settings.get("project", {})
        asked = _versions_in(project.get("dependencies", []))
    except (ValueError, TypeError, AttributeError):  # which the tool that builds it will explain
        return
    is_known = project and "dependencies" not in project.get("dynamic", [])
    if is_built_by_cufc and is_known and not {f"=={__version__}", f"==={__version__}"} & asked:
        raise BuildError(
            f"the package will need this very cufc, but '{file}' lets pip install another; "
            f'put "cufc=={__version__}" in its dependencies'
        )


def _versions_in(requirements: list[str]) -> set[str]:
    """What each requirement of cufc says after the name, without its marker."""
    found = filter(None, map(_CUFC.fullmatch, requirements))
    return {re.sub(r"[\s()]|;.*", "", each[1]) for each in found}
