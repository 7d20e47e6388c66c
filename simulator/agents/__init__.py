"""Seals as Mesa agents."""
