"""`python -m cotbench`, for a checkout that is not installed."""

import sys

from cotbench.cli import main

sys.exit(main())
