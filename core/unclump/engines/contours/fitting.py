"""How TPS-RPM is used on a pattern: briefly from a voted pose, and then more loosely or more stiffly."""

import numpy as np

from unclump.engines.contours import rpm
from unclump.engines.contours.grid import Targets
from unclump.engines.contours.pattern import Pattern

FIRST_FIT = rpm.Annealing(
    first=0.075, last=0.022, steps=5, stiffness=8.0, outlier=0.08, clutter=1.0, sweeps=1, finest=1.0
)
LOOSE_FIT = FIRST_FIT._replace(first=0.07, stiffness=2.5)
STIFF_FIT = FIRST_FIT._replace(first=0.06, stiffness=25.0)
_FREEDOM = np.array([0.15, 0.09, 0.02])  # the prior's spread of scale and turn, of shear, and of swelling
_BENDING = 0.12  # and of the spline's bending, over the size
_WRIGGLING = 0.34  # the same, while a shape with a spine finds its posture


def fitted(
    pattern: Pattern,
    starts: np.ndarray,
    hands: np.ndarray,
    targets: Targets,
    selves: np.ndarray,
    annealing: rpm.Annealing,
) -> np.ndarray:
    """Outlines moved onto the targets, chiefly those that nobody owns or that their entry in `selves` does."""

    def moved(outlines: np.ndarray, annealing: rpm.Annealing, bending: float) -> np.ndarray:
        sizes, normals = pattern.size * np.sqrt(pattern.areas(outlines)), pattern.normals(outlines, hands)
        modes = pattern.modes * bending
        return rpm.fit(outlines, normals, sizes, _FREEDOM, modes, pattern.links, targets, selves, annealing)

    if not pattern.spine:
        return moved(starts, annealing, _BENDING)
    loose = annealing._replace(first=2 * annealing.first, last=annealing.first, steps=3)
    for _ in range(2):  # a spline cannot bend far, so the shape is bent afresh to follow it
        starts = pattern.at_rest(moved(starts, loose, _WRIGGLING), hands)[0]
    return moved(starts, annealing._replace(steps=4), _BENDING)
