"""Tallies to tables, maps and findings."""
