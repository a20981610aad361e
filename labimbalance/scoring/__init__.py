"""The final model: fitting it, scoring new tables, and checking it on later outcomes."""

from labimbalance.scoring._evaluation import Evaluation
from labimbalance.scoring._final import fit_final_model
from labimbalance.scoring._model import FinalModel

__all__ = ["Evaluation", "FinalModel", "fit_final_model"]
