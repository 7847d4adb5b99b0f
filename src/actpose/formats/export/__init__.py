"""Results and recordings for other tools."""
