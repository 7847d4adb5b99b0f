"""Measurement models: from what each cue observed to cost terms, and to people who are not tracked yet."""
