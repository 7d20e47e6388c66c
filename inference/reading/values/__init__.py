"""What the cells of a table say: numbers, times, positions, precision and flags."""
