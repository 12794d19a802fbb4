"""`sonotile scaling`: checks a split against one GPU, and measures how it scales."""
