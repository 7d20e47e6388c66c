"""Polygons and named zones."""
