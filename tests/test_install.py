"""The wheel holds everything: installed away from the checkout, it runs the example."""

import sys

import pytest
from harness import TESTS, architecture_flags

ROOT = TESTS.parent


def test_installed_wheel_runs_the_example(folder, device):
    def python(*arguments, **environment):
        done = folder.call(sys.executable, *arguments, **environment)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    pytest.importorskip("hatchling")
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", ROOT)
    (wheel,) = (folder.path / "dist").iterdir()
    assert wheel.name.endswith("-py3-none-any.whl")
    site = folder.path / "site packages é"
    python("-m", "pip", "install", "--no-index", "--no-deps", "--target", site, wheel)

    def files_in(package):
        files = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
        return {path.relative_to(package) for path in files if path.is_file()}

    assert files_in(site / "cufc") == files_in(ROOT / "src" / "cufc")
    command = site / "bin" / "cufc"
    assert str(site / "cufc") in python(command, "doctor", PYTHONPATH=site)
    folder.write("heat.cuf", (ROOT / "examples" / "heat.cuf").read_text())
    python(command, "-O2", *architecture_flags(), "heat.cuf", "-o", "heat", PYTHONPATH=site)
    assert "PASS" in folder.output_of("./heat", device, CUFC_GUARD=0)
