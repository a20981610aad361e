"""The package e1071."""
