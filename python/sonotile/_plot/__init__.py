"""Pictures of input and output files."""
