"""Where the animals come ashore: checking a colony, proposing colonies, and finding other haul-outs."""
