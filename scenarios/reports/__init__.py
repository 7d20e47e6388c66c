"""Results as the report, and as the folder of files that goes with it."""
