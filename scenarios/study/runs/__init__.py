"""Running the replicates of a plan, and keeping what they add up to."""
