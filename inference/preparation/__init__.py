"""Fixes to foraging trips at a regular step.

Start at `preparing.prepare_tracks`. It leaves out impossible fixes (`cleaning`), puts the rest on a step (`regular`,
which filters noisy fixes with `filtering`), cuts the result into `trips`, and describes each (`summaries`).
"""
