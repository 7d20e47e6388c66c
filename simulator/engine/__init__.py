"""The compiled code that moves seals: their step, its scheduling, and what is tallied on the way."""
