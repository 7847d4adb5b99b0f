"""Cost terms, one to a file. A pose is the minimum of their sum."""
