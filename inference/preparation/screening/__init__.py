"""Checks on the fixes: which cannot be right, and how often the rest were taken."""
