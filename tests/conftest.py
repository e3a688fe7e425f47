import gc
import os

import pytest
from harness import Folder, has_gpu
from warm_compiler import WarmCompiler

# Without its bytecode, each of the many starts of the compiler would take twice as long.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_finish():
    """Many tests compile in this process, which the collector would search again and again."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def warm_compiler(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "device-code"
    shared.mkdir(exist_ok=True)
    Folder.compiler = WarmCompiler(shared, has_gpu())
    yield
    Folder.compiler.close()


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu" and not has_gpu():
        pytest.skip("no GPU: its code is compiled, but not run")
    return request.param
