"""Long, thin shapes as a spine with the outline attached, so that they can bend as far as a worm does."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from unclump.data.rings import unit

_SLENDER = 7.0  # the least length over mean width of a shape that bends
_EVEN = 1.6  # and the most that its greatest width exceeds the mean
_WAVES = 7  # cosines that describe a spine's heading
# The amounts of the first three, in radians, that the bent copies have.
_BENDS = np.array(
    [
        bend
        for bend in product(
            (-2.6, -2.1, -1.6, -1, -0.5, 0, 0.5, 1, 1.6, 2.1, 2.6), (-0.9, -0.45, 0, 0.45, 0.9), (-0.45, 0, 0.45)
        )
        if 0 < np.hypot.reduce(np.divide(bend, (2.7, 1.05, 0.55))) < 1
    ]
)


def _sides(rings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two ways from the first point of each ring to the opposite one."""
    half = np.arange(rings.shape[-1] // 2 + 1)
    return rings[..., half], rings[..., -half]


def tip_of(ring: np.ndarray) -> int | None:
    """Where a ring must start for its two halves to lie side by side; None if it is not long and thin."""
    count = len(ring)
    one, other = _sides(ring[(np.arange(count // 2)[:, None] + np.arange(count)) % count])
    tip = int(np.abs(one - other).mean(1).argmin())
    widths, length = np.abs(one[tip] - other[tip]), np.abs(np.diff(one[tip] + other[tip])).sum() / 2
    return tip if length > _SLENDER * widths.mean() and widths.max() < _EVEN * widths.mean() else None


@dataclass(frozen=True, eq=False)
class Spine:
    steps: np.ndarray  # the lengths between its joints
    ribs: np.ndarray  # each point of the ring, as seen from its joint when that heads along x
    heading: np.ndarray  # at each step, as drawn

    @classmethod
    def of(cls, ring: np.ndarray) -> Spine:
        """From a ring that starts at a tip."""
        steps = np.abs(np.diff(np.mean(_sides(ring), 0)))
        bare = cls(steps, np.zeros_like(ring), np.zeros_like(steps))
        heading = bare.headings(ring[None])
        joints, ways = bare._joints(heading)
        return cls(steps, ((ring - ring.mean() - joints + joints.mean()) / ways)[0], heading[0])

    @property
    def _cosines(self) -> np.ndarray:
        along = (self.steps.cumsum() - self.steps / 2) / self.steps.sum()
        return np.cos(np.pi * np.arange(_WAVES)[:, None] * along)

    def headings(self, rings: np.ndarray) -> np.ndarray:
        """The smoothed heading of each ring's spine, at each step."""
        angles = np.unwrap(np.angle(np.diff(np.mean(_sides(rings), 0))))
        weights = self.steps / self.steps.max()
        return (angles * weights) @ np.linalg.pinv(self._cosines * weights) @ self._cosines

    def _joints(self, headings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each point of the ring, its joint and the way that this heads."""
        ways, count = np.exp(1j * headings), 2 * len(self.steps)
        joint = np.minimum(np.arange(count), count - np.arange(count))
        between = np.pad(ways, ((0, 0), (1, 1)), "edge")
        places = np.pad((ways * self.steps).cumsum(1), ((0, 0), (1, 0)))
        return places[:, joint], unit(between[:, 1:] + between[:, :-1])[:, joint]

    def bent(self, headings: np.ndarray, hands: np.ndarray) -> np.ndarray:
        """The rings that head so, mirrored where the hand is -1, with their means at 0."""
        joints, ways = self._joints(headings)
        rings = joints + ways * (self.ribs.real + 1j * hands[:, None] * self.ribs.imag)
        return rings - rings.mean(1, keepdims=True)

    def copies(self) -> np.ndarray:
        """The shape straightened, and then in every posture that is swept for."""
        headings = self.heading.mean() + np.vstack([np.zeros(3), _BENDS]) @ self._cosines[1:4]
        return self.bent(headings, np.ones(len(headings)))
