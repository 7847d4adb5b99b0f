"""The cameras as stage 3 knows them, and which of them are outliers."""
