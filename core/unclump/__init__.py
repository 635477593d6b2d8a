"""Find, count and outline objects that touch and overlap.

    import unclump

    model = unclump.train(unclump.load_examples("dotted", dots="dots"))
    found = unclump.count("new.tif", model)
    print(len(found), found.centres)
    copies = unclump.match("bin.png", "clip.json")

Each name is imported when it is first used, so importing the package costs nothing. `__init__.pyi` lists them.
"""

import lazy_loader

from unclump.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
