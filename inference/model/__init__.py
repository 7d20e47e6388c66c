"""What a model is: its description, its terms, its parts and its file."""
