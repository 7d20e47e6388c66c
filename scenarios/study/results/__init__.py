"""A study's replicates to tables, maps and findings."""
