import os
from pathlib import Path

import pytest

from labimbalance.tables import read_table


@pytest.fixture
def read_text(tmp_path):
    def read(text, *, saved_as="utf-8", **options):
        path = tmp_path / "export.csv"
        path.write_bytes(text.encode(saved_as))
        return read_table(path, **options)

    return read


@pytest.fixture
def public_file():
    def find(name):
        path = Path(os.environ.get("LABIMBALANCE_DATA", "")) / name
        if "LABIMBALANCE_DATA" not in os.environ or not path.exists():
            pytest.skip(f"{name} is not in LABIMBALANCE_DATA")
        return path

    return find
