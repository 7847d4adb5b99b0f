"""Pictures of what the tracker sees."""
