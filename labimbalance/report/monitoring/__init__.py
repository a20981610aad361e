"""A model's monitoring, as text, a notebook's card, figures and a page."""

from labimbalance.report.monitoring._page import (
    monitoring_as_html,
    monitoring_figure,
    monitoring_page,
)
from labimbalance.report.monitoring._words import monitoring_as_text
