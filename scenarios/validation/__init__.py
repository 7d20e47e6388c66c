"""Checking a model against the tracks."""
