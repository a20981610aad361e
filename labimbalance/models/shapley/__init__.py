"""Shapley values between a row and a reference row, for the forms of model with a short cut."""
