"""Being called from R, through reticulate. Nothing here is loaded in a plain Python."""
