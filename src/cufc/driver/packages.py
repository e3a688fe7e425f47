"""What the command that builds a Python package, and the Python that loads it, must agree on."""

import zlib
from functools import cache as once
from pathlib import Path

from cufc.driver.cache import key_of

# Every cufc must find a package's "cufc" and "interface" here, to say which cufc it needs.
DESCRIPTION = "cufc-package.json"
# A release that changes any of these needs a new version, since that is all that a wheel can pin.
INTERFACE = ("runtime", "lowering/python", "backends/python")


@once
def interface() -> str:
    """Libraries that agree in this can share one runtime, and are described alike."""
    root = Path(__file__).parents[1]
    found = (path for part in INTERFACE for path in (root / part).rglob("*.*"))
    files = sorted(path for path in found if path.suffix != ".pyc" and path.is_file())
    return key_of(zlib.crc32(path.read_bytes()) for path in files)
