"""What a user has done with a set of images: dots, areas, templates and corrections, and the file that keeps them.

The parts that need an engine are imported when they are first used.
"""

import lazy_loader

SUFFIX = ".unclump-project"

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
