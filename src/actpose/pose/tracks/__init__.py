"""People over time: their filters, and when they start and end."""
