"""The archive: finds changed files, runs the parser, merges rows, and owns every connection."""
