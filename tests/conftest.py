import os

import pytest
from harness import Folder, has_gpu

# Without its bytecode, each of the many starts of the compiler would take twice as long.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu" and not has_gpu():
        pytest.skip("no GPU: its code is compiled, but not run")
    return request.param
