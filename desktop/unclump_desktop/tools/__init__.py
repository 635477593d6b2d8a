"""What clicks and drags on the canvas do."""
