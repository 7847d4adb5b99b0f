"""Learning a model from takes."""
