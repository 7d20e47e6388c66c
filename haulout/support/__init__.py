"""What every other package leans on, and which knows nothing of animals or oceans."""
