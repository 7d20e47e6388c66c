"""Fixes to foraging trips at a regular step."""
