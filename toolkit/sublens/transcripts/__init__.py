"""One transcript file in, typed rows out. Knows the format, and nothing of DuckDB."""
