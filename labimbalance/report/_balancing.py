"""The verdict on balancing, in plain words."""

import pandas as pd

from labimbalance._display.pages import percent
from labimbalance.study import analysis
from labimbalance.study.record import StudyRecord


def balancing_answer(pairs: pd.DataFrame) -> str:
    """From `Study.balancing_verdict`. Only like-for-like pairs can credit or blame balancing."""
    verdicts = pairs.loc[pairs["like_for_like"], "verdict"]
    if verdicts.empty:
        best = pairs.iloc[0]
        standing = f"clearly {best['verdict']} than" if best["clear"] else "not clearly apart from"
        return (
            f"The best balanced model was {standing} the best unbalanced one. No two models "
            "differ in balancing alone, so its own effect was not measured."
        )
    helped, harmed = (int((verdicts == word).sum()) for word in ("better", "worse"))
    of_all = f"of {len(verdicts)} like-for-like pair{'s' * (len(verdicts) > 1)}"
    if helped and harmed:
        return f"It depends: balancing helped in {helped} {of_all}, and did harm in {harmed}."
    if helped:
        return (
            f"Balancing helped: it ranked patients clearly better in {helped} {of_all}, which no "
            "move of the cut-off can do."
        )
    if harmed:
        return (
            f"Balancing did harm: it ranked patients clearly worse in {harmed} {of_all}. Moving "
            "the cut-off is the better course there."
        )
    return "Like for like, balancing did not clearly beat simply moving the cut-off."


def effect_on_risks(study: StudyRecord, pairs: pd.DataFrame) -> str | None:
    """What balancing did to the risks, where they were left uncalibrated and so can show it."""
    measured = pairs[pairs["like_for_like"]].dropna(subset=["mean_risk", "other_mean_risk"])
    if study.protocol.calibrated or measured.empty:
        return None
    pair = measured.loc[(measured["mean_risk"] - measured["other_mean_risk"]).abs().idxmax()]
    return (
        f"Uncalibrated, “{pair['recipe']}” gave a mean risk of {percent(pair['mean_risk'])}, and "
        f"the same model without balancing gave {percent(pair['other_mean_risk'])}. "
        f"The prevalence was {percent(analysis.held_out(study, None).prevalence)}."
    )
