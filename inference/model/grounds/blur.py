"""The blur by which one tagged trip stands for many: a turn about the colony, and a stretch away from it.

One draw of the blur is a complex number: the logarithm of the stretch, and the turn in radians. Its exponential
multiplies the trip's places.
"""

import math

import numpy as np
from pydantic import Field, PositiveFloat

from haulout.inference.model.grounds.itinerary import evenly
from haulout.support.settings import Settings

GOLDEN_SHARE = (math.sqrt(5) - 1) / 2  # Its multiples fill 0 to 1 more evenly than those of any other number.
RINGS = (3, 64)  # the fewest and most for one trip, which has the square of this many draws
MOST_SCALE = 3  # No trip's blur is more than this many times wider or narrower than that of the usual trip.


class Blur(Settings):
    """A bivariate t with two degrees of freedom.

    Most blurred trips keep close to the tagged one, and the heavy tails allow for animals that go somewhere new.

    Attributes
    ----------
    turn_degrees, log_stretch
        Its two widths, for a trip whose range is `usual_km`.
    narrowing
        The widths fall with a trip's range, to this power. Long trips often keep to their routes better.
    """

    turn_degrees: float = Field(gt=0, le=180)
    log_stretch: float = Field(gt=0, le=1)
    narrowing: float = Field(default=0, ge=0, le=1)
    usual_km: PositiveFloat = 1

    def density(self, draws: np.ndarray, ranges_km: np.ndarray) -> np.ndarray:
        """At draws that are by (trip, draw), in their own precision."""
        stretch, turn = np.array(self._widths(ranges_km), draws.real.dtype)
        squared = (draws.real / stretch) ** 2 + (draws.imag / turn) ** 2
        return 1 / (2 * np.pi * stretch * turn * (1 + squared / 2) ** 2)

    def draws(self, ranges_km: np.ndarray, total: int) -> np.ndarray:
        """For each trip, equally likely draws on rings from the middle outwards: about `total` in all, no two alike."""
        rings = int(np.clip(math.sqrt(total / len(ranges_km)), *RINGS))
        trip = np.arange(len(ranges_km))[:, None]
        ring, spoke = np.divmod(np.arange(rings**2), rings)
        share_inside = (ring + ((spoke + trip) * GOLDEN_SHARE + 0.5) % 1) / rings
        radius = np.sqrt(2 * share_inside / (1 - share_inside))
        angle = 2 * np.pi * (evenly(rings)[spoke] + (ring / rings + trip) * GOLDEN_SHARE)
        stretch, turn = self._widths(ranges_km)
        return radius * (stretch * np.cos(angle) + 1j * turn * np.sin(angle))

    def _widths(self, ranges_km: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A column of each, with the turn in radians."""
        scales = np.clip((self.usual_km / ranges_km[:, None]) ** self.narrowing, 1 / MOST_SCALE, MOST_SCALE)
        return scales * self.log_stretch, scales * math.radians(self.turn_degrees)
