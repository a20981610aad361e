"""Why a model gave each row its risk: in numbers, in words, and for one patient's picture."""

from labimbalance.scoring.explain._contributions import (
    TOLERANCE,
    contributions,
    explain,
    typical_patient,
)
from labimbalance.scoring.explain._patient import PatientExplanation, explain_patient
from labimbalance.scoring.explain._words import reasons_for
