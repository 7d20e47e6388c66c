"""Checks on the fixes that need no colony: which cannot be right, and how often the rest were taken."""
