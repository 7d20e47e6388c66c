"""The area inside a ring on the globe, where the ring may cross the seam in longitude or circle a pole.

The seam is where a file's longitudes start again: at ±180°, or at 0° and 360°. An edge from 170° to -170° could be a
hop of 20° over the seam, or a line of 340° the other way round.
"""

import numpy as np
import shapely

from haulout.errors import HauloutError
from haulout.landscapes.sphere import could_be_degrees
from haulout.landscapes.vectors.polygons import polygon_union, repeated

SEAM_TOLERANCE = 1e-3  # in degrees, for the rounding in a file
POLE_LAT = 89.9  # An edge beyond this latitude only closes a ring along a pole, so it may be of any length.
SURE_HOP_DEGREES = 270  # An edge this long is at least three times shorter as a hop. From 180° to here is unclear.
NEAR_SEAM_DEGREES = 360 - SURE_HOP_DEGREES  # as far from the seam as a sure hop can land
SLIVER_DEGREES = 2  # A ring across the seam is a sliver if it is no wider than this, and taller than it is wide.


def inside_ring(lon: np.ndarray, lat: np.ndarray, projected: bool, label: str) -> shapely.Geometry:
    """The area inside a ring, cut at 180°. `projected` says that the ring was drawn on a projection."""
    if not could_be_degrees(lon, lat):
        raise HauloutError(f"{label}: the coordinates do not fit the stated coordinate system.")
    # A projected ring has been cut into short edges, so any long one is a hop.
    if projected or _crosses_seam(lon, lat, label):
        lon = np.unwrap(lon, period=360)
        circles_pole = abs(lon[-1] - lon[0]) > 180
        if circles_pole:
            pole = np.copysign(90, lat.mean())
            lon = np.append(lon, [lon[-1], lon[0]])
            lat = np.append(lat, [pole, pole])
    polygon = shapely.polygons(np.column_stack([lon, lat]))
    area = polygon_union(shapely.make_valid(polygon))
    if area.is_empty or np.abs(lon).max() <= 180:
        return area
    return repeated(area, -180, 180)


def _crosses_seam(lon: np.ndarray, lat: np.ndarray, label: str) -> bool:
    """Whether a ring's edges of over 180° are short hops over the seam, or are as long as they look."""
    on_seam, near_both_sides = _seam_contacts(lon)
    at_pole = np.abs(lat) > POLE_LAT
    along_pole = at_pole[1:] & at_pole[:-1]
    spans = np.abs(np.diff(lon))
    is_long = (spans > 180) & ~along_pole

    # An edge with both ends on the seam says nothing: it may be the side of a band round the globe.
    ends_on_seam = on_seam[1:].astype(int) + on_seam[:-1]
    free_spans = spans[is_long & (ends_on_seam == 0)]
    touching_spans = spans[is_long & (ends_on_seam == 1)]

    if len(free_spans):
        hops = True
        # A band round the globe is often drawn from -179.99 to 179.99, which as a hop would be a sliver.
        width = np.ptp(np.unwrap(lon, period=360))
        is_sliver = width <= SLIVER_DEGREES and np.ptp(lat) > width
        unclear = is_sliver or bool(np.any(free_spans < SURE_HOP_DEGREES))
    else:
        # A wide box drawn from the seam has such edges too, but no vertices close to both sides of it.
        hops = bool(np.any(touching_spans >= SURE_HOP_DEGREES))
        unclear = hops and not near_both_sides
    if unclear:
        raise HauloutError(
            f"{label}: an edge spans {np.append(free_spans, touching_spans).min():.0f}° of longitude and could run "
            "either way round the globe. Add a vertex along it."
        )
    if hops:
        return True
    if along_pole.any() or not is_long.any():
        return False
    # A ring that crosses itself as drawn cannot have been meant that way.
    return not shapely.is_simple(shapely.linestrings(lon, lat))


def _seam_contacts(lon: np.ndarray) -> tuple[np.ndarray, bool]:
    """Which vertices lie on the seam, and whether there are others near each side of it."""
    seam = (0, 360) if lon.max() > 180 + SEAM_TOLERANCE else (-180, 180)
    west, east = seam
    on_seam = np.isclose(lon, west, atol=SEAM_TOLERANCE) | np.isclose(lon, east)
    others = lon[~on_seam]
    near_both_sides = all(np.any(np.abs(others - side) < NEAR_SEAM_DEGREES) for side in seam)
    return on_seam, near_both_sides
