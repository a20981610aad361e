"""Telling apart the specimens, codes and quantities that share one test name."""
