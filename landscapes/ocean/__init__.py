"""Land, the colony's home waters, distance to the coast, and routes by sea. Start at `ocean.py`."""
