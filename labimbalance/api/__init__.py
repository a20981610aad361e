"""`Study` and `FinalModel` as users see them, and the functions that make them. All delegate."""

from labimbalance.api._evaluation import Evaluation
from labimbalance.api._model import FinalModel, load_model
from labimbalance.api._monitoring import Monitoring
from labimbalance.api._run import run_study
from labimbalance.api._study import Study, load_study
