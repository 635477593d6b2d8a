"""What the learned and the raw surface both provide."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from unclump.data.geometry import Rect, values_at
from unclump.engines.regions.ssvm import SvmSample
from unclump.engines.regions.tree import Pool, accumulated

_KNOWN = 0.75  # the share of a region that must be fully dotted for it to teach


@dataclass(frozen=True)
class RegionObjects:
    """The objects in some chosen regions, in working pixels, region by region."""

    centres: np.ndarray
    classes: np.ndarray
    support: np.ndarray  # how much of an object the surface shows at each, from 0 to 1
    odds: np.ndarray  # the log odds that the count is right around each, by the surface alone
    rings: Callable[[], np.ndarray]  # works out their outlines, (objects, corners, 2)
    shapes: Callable[[], np.ndarray] | None = None  # works out the shape maps that go with a learned surface


@dataclass(frozen=True)
class RegionCandidates:
    """The candidate regions of one view. Its planes reach `margin` pixels beyond the view on every side."""

    heights: np.ndarray  # the surface
    margin: int
    pool: Pool
    features: np.ndarray  # (regions, features) float32
    middles: np.ndarray  # of the regions, in the view's pixels
    objects_in: Callable[[np.ndarray], RegionObjects]  # of a labelling
    masses: np.ndarray | None = None  # of the regions, in objects, on a surface that has mass

    def mass_left(self, labels: np.ndarray, among: np.ndarray) -> float:
        """What a labelling leaves of the mass of the largest regions, `among` these."""
        if self.masses is None:
            return 0.0
        taken = accumulated(self.pool.parent, labels[:, None].astype(float))[:, 0]
        return float(np.maximum(self.masses - taken, 0)[among & (self.pool.parent < 0)].sum())

    def centred_in(self, rect: Rect) -> np.ndarray:
        """Which regions have their middle in a rectangle of the view. The margin counts as the view's border."""
        return rect.holds(np.clip(self.middles, 0, np.array(self.heights.shape[::-1]) - 2 * self.margin - 1))

    def sample(self, dots: np.ndarray, known: np.ndarray, core: Rect) -> SvmSample:
        """What the regions in `core` teach. Those that reach well outside the `known` mask teach nothing."""
        holding = values_at(self.pool.owner, dots + self.margin)
        area, known_area = self.pool.sums(np.pad(known, self.margin, "edge")).T
        keep = (known_area > _KNOWN * area) & self.centred_in(core)
        # A dot counts if a kept region could find it, or if it is known and no region can.
        kept = self.pool.only(keep)
        reached = values_at(kept.owner, dots + self.margin) >= 0
        lost = (holding < 0) & values_at(known, dots) & core.holds(dots)
        counts = self.pool.tally(holding)[keep, 0].astype(int)
        return SvmSample(kept.parent, self.features[keep], counts, int((reached | lost).sum()))


def soft_bins(values: np.ndarray, low: float, high: float, bins: int) -> np.ndarray:
    """Each value shared between the two nearest of `bins` even steps from `low` to `high`."""
    position = np.clip((values - low) * ((bins - 1) / (high - low)), 0, bins - 1).astype(np.float32)
    return np.maximum(0, 1 - np.abs(position[:, None] - np.arange(bins, dtype=np.float32)))
