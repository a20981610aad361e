import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# A kernel's first call compiles it, so no example can be held to a time limit.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public lab data."""
    folder = os.environ.get("LABIMBALANCE_DATA")
    if not folder:
        pytest.skip("LABIMBALANCE_DATA is not set")
    assert Path(folder).is_dir(), f"LABIMBALANCE_DATA names {folder}, which is not a folder"
    return Path(folder)


@pytest.fixture(scope="session")
def live_r():
    """An `RSession`. Where R is required, as in CI, its absence fails the test."""
    from labimbalance.validation import RError, RSession

    try:
        session = RSession()
    except RError as error:
        switches = (os.environ.get(name, "").lower() for name in ("CI", "LABIMBALANCE_REQUIRE_R"))
        if "true" in switches:
            pytest.fail(f"R is required here, but did not start: {error}")
        pytest.skip(f"no live R: {error}")
    with session:
        yield session
