"""The fit of a whole motion, for `--smooth`."""
