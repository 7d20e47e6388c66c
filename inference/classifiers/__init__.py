"""Labelling intensive search without a movement model."""
