"""A season at the colony: when seals leave, which tagged trips they take after, and how long they stay ashore."""
