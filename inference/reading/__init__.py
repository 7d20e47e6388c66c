"""Tag files to one table of fixes."""
