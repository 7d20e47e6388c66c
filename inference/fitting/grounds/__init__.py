"""Fitting where trips go: cutting decoded trips into grounds, and choosing their blur and their habitat."""
