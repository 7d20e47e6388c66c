"""Polygons and named zones: reading them, and laying them on a grid.

Shapely is slow to load, so the modules that every run needs import it, and its users here, inside functions.
"""
