"""Stage 3: from observations to skeletons."""
