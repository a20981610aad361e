"""A study's results as a page, as text and as figures. Nothing here fits a model."""

from labimbalance.report._figures import draw
from labimbalance.report._page import as_notebook_html, write_report
from labimbalance.report._text import as_text

__all__ = ["as_notebook_html", "as_text", "draw", "write_report"]
