"""Seals as Mesa agents: the model, what its seals sense, and what rules can make them do."""
