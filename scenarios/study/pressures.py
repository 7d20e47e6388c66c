"""Closures, and pressures that are polygons, as further zones in which the engine counts time exactly."""

from typing import NamedTuple

import shapely

from haulout.landscapes.vectors.polygons import polygon_union
from haulout.landscapes.vectors.zones import Zones


class ZoneParts(NamedTuple):
    """For each further zone, the number of the study's zone that it is part of. The whole ocean counts as the last.

    Attributes
    ----------
    closed
        The parts from which a closure removes the pressure. They come first.
    pressed
        The parts that a pressure's polygons cover. It is None unless the pressure is polygons.
    """

    closed: list[int]
    pressed: list[int] | None


def with_parts(
    zones: Zones, closed: shapely.Geometry | None, pressed: shapely.Geometry | None
) -> tuple[Zones, ZoneParts]:
    """The zones followed by their parts, and what those stand for."""
    closed_parts = _parts_within(zones, closed)
    pressed_parts = _parts_within(zones, pressed)
    if pressed is not None:
        closed_parts = {zone: polygon_union(part & pressed) for zone, part in closed_parts.items()}
        closed_parts = {zone: part for zone, part in closed_parts.items() if not part.is_empty}
    shapes = (*closed_parts.values(), *pressed_parts.values())
    parts = ZoneParts(list(closed_parts), None if pressed is None else list(pressed_parts))
    return Zones(zones.names + ("",) * len(shapes), zones.shapes + shapes), parts


def _parts_within(zones: Zones, area: shapely.Geometry | None) -> dict[int, shapely.Geometry]:
    if area is None:
        return {}
    parts = {zone: polygon_union(shape & area) for zone, shape in enumerate([*zones.shapes, area])}
    return {zone: part for zone, part in parts.items() if not part.is_empty}
