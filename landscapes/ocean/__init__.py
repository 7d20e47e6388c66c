"""Land, distance to the coast, and routes by sea."""
