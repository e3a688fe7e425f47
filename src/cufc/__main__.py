"""`python -m cufc` is the `cufc` command."""

import sys

from cufc.driver.command import main

sys.exit(main())
