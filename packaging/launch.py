"""The first code that the packaged program runs."""

import os
import sys

from platformdirs import user_cache_dir

from unclump.version import __version__
from unclump_desktop.main import main

# The program's own folder may be read-only, so compiled kernels are kept with the user's caches.
os.environ.setdefault("NUMBA_CACHE_DIR", user_cache_dir("unclump", appauthor=False, version=__version__))
# A file manager or a browser that it starts must not be given its libraries. A copy of itself sets them up afresh.
os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
os.environ.pop("LD_LIBRARY_PATH", None)
if own := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
    os.environ["LD_LIBRARY_PATH"] = own
sys.exit(main())
