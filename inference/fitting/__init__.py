"""Trips and a model's description to a fitted model."""
