import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables_for_tests import base_table

import labimbalance as li
from labimbalance.pipeline import CutoffRule


@given(
    st.integers(0, 10**6),
    st.integers(1, 100),
    st.sampled_from(["sensitivity", "specificity", "budget"]),
)
def test_a_rule_gives_the_most_useful_cut_off_that_meets_it(seed, target, rule):
    rng = np.random.default_rng(seed)
    truth = np.arange(100) < 20
    risk = np.round(rng.beta(2 + truth, 4), 2)

    def meets(cutoff):
        call = risk >= cutoff
        if rule == "sensitivity":
            return call[truth].sum() * 100 >= target * 20
        if rule == "specificity":
            return (~call[~truth]).sum() * 100 >= target * 80
        return call.sum() <= target

    cutoff = CutoffRule.read("cutoff", f"{rule}={target}%").choose(truth, risk)
    assert meets(cutoff)
    assert not np.isclose(risk, cutoff, rtol=1e-9, atol=0).any() or cutoff == 0
    flagged = np.unique(risk[risk >= cutoff])
    bolder = flagged[1:] if rule == "sensitivity" else risk[risk < cutoff]
    assert not any(meets(other) for other in bolder)


@given(st.text(max_size=12), st.sampled_from(["", "cost=", "budget=", "youden"]))
def test_any_text_is_a_rule_or_a_clear_error(text, start):
    try:
        rule = CutoffRule.read("cutoff", start + text)
    except li.InputError as error:
        message = str(error)
    else:
        message = "cutoff" if rule.value is None or 0 < rule.value < np.inf else ""
    assert message.startswith("cutoff")


def run(**settings):
    recipes = [li.Recipe(balance="downsize", model="logistic")]
    return li.run_study(base_table(4000, 400), "y", recipes=recipes, progress=False, **settings)


def test_a_target_holds_on_held_out_rows():
    assert run(cutoff={"sensitivity": 0.9}).summary()["sensitivity"].item() == pytest.approx(
        0.9, abs=0.02
    )
    assert run(cutoff="budget=10%").predictions["call"].mean() == pytest.approx(0.1, abs=0.01)
    assert (run(cutoff="cost=19").scores["cutoff"] == 0.05).all()


def test_an_equivocal_zone_lies_just_below_the_cut_off():
    rows = run(equivocal="sensitivity=0.95").predictions
    assert not (rows["call"] & rows["equivocal"]).any()
    cases = rows[rows["is_positive"]]
    assert (cases["call"] | cases["equivocal"]).mean() == pytest.approx(0.95, abs=0.02)


def test_a_rule_is_never_ignored():
    with pytest.raises(li.InputError, match="need calibrate=True"):
        run(cutoff="cost=5", calibrate=False)
