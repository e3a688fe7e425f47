"""`python -m cufc` is the `cufc` command."""

import sys

from cufc.driver.cli.command import main

sys.exit(main())
