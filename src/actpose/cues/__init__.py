"""Stage 1: from pixels to observations."""
