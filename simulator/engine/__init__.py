"""Moving seals: their departures, each step, and what is tallied on the way."""
