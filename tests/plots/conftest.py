import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def patients():
    """A simulated table without gaps, and an outcome that depends on ALT and the ward."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "ALT": rng.lognormal(3, 0.5, 150).round(1),
            "ward": pd.Categorical(rng.choice(["ED", "GP", "ICU", "Renal"], 150)),
            "cost $_x$": rng.normal(size=150),
            "sex": pd.Categorical(rng.choice(["F", "M"], 150)),
        },
        index=[f"P{i}" for i in range(150)],
    )
    risk = table["ALT"] * np.where(table["ward"].isin(["ED", "ICU"]), 2, 1) + rng.normal(0, 5, 150)
    return table, np.where(risk.rank() > 120, "positive", "negative")
