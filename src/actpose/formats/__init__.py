"""Files in and out: recordings, calibrations, motion capture, takes and models."""
