"""What a click and a drag do."""
