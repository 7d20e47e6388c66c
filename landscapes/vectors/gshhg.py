"""Unpacking the global coastline, which takes seconds."""

import struct
from collections import defaultdict

import numpy as np

from haulout.landscapes.vectors.outlines import Outlines

# It is one multipolygon in WKB. Shapely would take longer to part that into its rings than the unpacking takes.
MULTIPOLYGON = struct.Struct("<BII")  # byte order, type, number of polygons
POLYGON = struct.Struct("<BIII")  # byte order, type, number of rings, number of points in the first
POINT = struct.Struct("<dd")
TILE_DEGREES = 20  # The islands that start in one such square are kept together,
LONE_POINTS = 20_000  # but a ring with more points reaches far beyond it, and is kept alone.


def unpack() -> list[Outlines]:
    """The coastline in tiles, so that a place need load only its own."""
    from roaring_landmask import LandmaskProvider, Shapes

    wkb = memoryview(Shapes.wkb(LandmaskProvider.Gshhg))
    *_, polygons = MULTIPOLYGON.unpack_from(wkb)
    end = MULTIPOLYGON.size
    tiles: dict[object, list[memoryview]] = defaultdict(list)
    for number in range(polygons):
        *header, points = POLYGON.unpack_from(wkb, end)
        assert header == [1, 3, 1], "Each polygon is little-endian, and has no holes."
        start = end + POLYGON.size
        end = start + POINT.size * points
        lon, lat = POINT.unpack_from(wkb, start)
        tile = number if points > LONE_POINTS else (lon // TILE_DEGREES, lat // TILE_DEGREES)
        tiles[tile].append(wkb[start:end])
    return [_outlines(rings) for rings in tiles.values()]


def _outlines(rings: list[memoryview]) -> Outlines:
    degrees = np.frombuffer(b"".join(rings), "<f8").reshape(-1, 2)
    return Outlines.of(degrees, np.array([len(ring) for ring in rings]) // POINT.size)
