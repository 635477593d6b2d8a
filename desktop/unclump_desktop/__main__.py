"""`python -m unclump_desktop` is the `unclump` command."""

import sys

from unclump_desktop.main import main

sys.exit(main())
