"""A study file to replicated scenarios, and their results."""
