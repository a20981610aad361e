"""The package mice."""
