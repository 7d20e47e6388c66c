"""The filter: noisy, irregular fixes to positions with standard errors. Start at `filtering.Walk`."""
