"""R's functions, with R's arguments and numbers. R itself is not needed."""
