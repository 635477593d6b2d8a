"""The first code that the frozen program runs."""

import os
import sys

from platformdirs import user_cache_dir

from unclump import __version__
from unclump_desktop.main import main

# The program's own folder may be read-only, so compiled kernels are kept with the user's caches.
os.environ.setdefault("NUMBA_CACHE_DIR", user_cache_dir("unclump", appauthor=False, version=__version__))
sys.exit(main())
