"""`cufc run`: builds into the cache unless nothing has changed, then becomes the program."""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from cufc.driver import cache, toolchain
from cufc.driver.errors import BuildError
from cufc.driver.options import Options, expanded, parse


def run(arguments: list[str]) -> NoReturn:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    words = expanded(arguments[:split])
    options = parse(words)
    stops_early = options.compile_only or options.syntax_only or options.preprocess_only
    if options.output or options.emit or options.rule.is_wanted or stops_early:
        raise BuildError(
            "cufc run builds into its cache, so it takes no -o, -c, -E, -M, -fsyntax-only or --emit"
        )
    package = Path(__file__).parent.parent
    installed = sorted(path for path in package.rglob("*.*") if path.suffix != ".pyc")
    compilers = [toolchain.tool(name).resolve() for name in ("gfortran", "g++")]
    stamps = [cache.stamp_of(path) for path in installed + compilers]
    name = "program-" + cache.key_of([Path.cwd(), words, stamps, os.uname().nodename])
    folder = cache.folder() / name
    with cache.locked(name):
        if not _is_current(folder):
            _build(options, folder)
        sys.stdout.flush()
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execv(folder / "program", [str(folder / "program"), *arguments[split + 1 :]])


def _digests(paths: list[str]) -> dict[str, str]:
    return {path: cache.key_of([Path(path).read_bytes()]) for path in paths}


def _is_current(folder: Path) -> bool:
    with suppress(OSError, ValueError):
        recorded = json.loads((folder / "inputs.json").read_bytes())
        return (folder / "program").is_file() and recorded == _digests(list(recorded))
    return False


def _build(options: Options, folder: Path) -> None:
    from cufc.driver.build import build  # a cached run never loads the compiler

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    options.include_folders.append(options.module_folder)
    options.output, options.module_folder = folder / "program", folder
    before = _digests([str(item) for item in options.link_line if isinstance(item, Path)])
    inputs = [str(path) for path in [*build(options), *_static_libraries(options)]]
    (folder / "inputs.json").write_text(json.dumps(_digests(inputs) | before))


def _static_libraries(options: Options) -> list[Path]:
    words = [item for item in options.link_line if isinstance(item, str)]
    folders = [Path(word[2:]) for word in words if word.startswith("-L")]
    paths = (
        folder / f"lib{word[2:]}.a" for word in words if word.startswith("-l") for folder in folders
    )
    return [path for path in paths if path.is_file()]
