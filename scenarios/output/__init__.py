"""Writing tables, maps and summaries to disk."""
