"""Labels to and from the annotation tools ELAN and BORIS."""
