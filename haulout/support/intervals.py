"""Intervals from refits to resampled animals."""

import math

from scipy import special


def bootstrap_tail(level: float, animals: int, colonies: int = 1) -> float:
    """The share of the refits to leave off each end, for an interval of this level.

    Resamples of a few animals vary less than new samples would, and their spread is itself uncertain. So less is left
    off than the level implies: as much as makes the interval of a mean equal to Student's. Animals are drawn within
    their colonies, each of which costs a degree of freedom.
    """
    freedom = animals - colonies
    if freedom < 1:
        return 0.0
    student = special.stdtrit(freedom, (1 + level) / 2)
    return float(special.ndtr(-student * math.sqrt(animals / freedom)))
