"""The final model: fitting it, scoring new tables, and checking it on later outcomes."""

from labimbalance.scoring._evaluation import EvaluationRecord, evaluate
from labimbalance.scoring._final import at_final_cutoff, fit_final_model
from labimbalance.scoring._labelled import Labelled
from labimbalance.scoring._model import ModelRecord, Provenance, Update
from labimbalance.scoring._new_table import NewTable
from labimbalance.scoring._other_site import ScoringOptions
from labimbalance.scoring._patient_rows import patient_rows_held
from labimbalance.scoring._scores import drift_of, risks_of, score_table, scores_of
from labimbalance.scoring._stated import has_tied_scores
from labimbalance.scoring._update import Method, cutoff_rules, recalibrate, with_cutoff
