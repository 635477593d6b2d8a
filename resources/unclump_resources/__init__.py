"""Files that ship with Unclump. The scripts that remake them lie beside this package."""

from pathlib import Path

STARTING_MODEL = Path(__file__).with_name("start.unclump")
EDGE_WEIGHTS = Path(__file__).with_name("edges.npz")
SCORER_WEIGHTS = Path(__file__).with_name("scorer.npz")
WEIGHTS = (STARTING_MODEL, EDGE_WEIGHTS, SCORER_WEIGHTS)  # cached results depend on all of these
# Greek coins from Pompeii, as scikit-image bundles them: the Brooklyn Museum, with no known copyright restrictions.
COINS = Path(__file__).with_name("coins.png")
ICON = Path(__file__).with_name("icon.png")
# The folder that holds README.md and docs/: a copy in a wheel, and otherwise the checkout.
_COPY = Path(__file__).resolve().with_name("manual")
MANUAL = _COPY if _COPY.is_dir() else _COPY.parents[2]
