"""Studies, models and evaluations as pages, text and figures. Nothing here fits a model."""

from labimbalance.report._criteria import Criteria
from labimbalance.report._drawing import drawing
from labimbalance.report._evaluation import evaluation_as_html, evaluation_as_text, evaluation_page
from labimbalance.report._model import model_as_html, model_as_text
from labimbalance.report._page import Detail, ReportRequest, as_notebook_html, write_study_report
from labimbalance.report._subject import recommended_recipe
from labimbalance.report._text import as_text
from labimbalance.report._tripod import About
