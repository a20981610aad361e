"""Record R's outputs for every family, or those named. `scripts/test.py --record-r` runs this."""

import json
import sys
from dataclasses import asdict

from labimbalance._core.files import write_atomically
from labimbalance.validation import RSession
from labimbalance.validation._cases import FAMILY_NAMES, load_family
from labimbalance.validation._compare import run_in_r
from labimbalance.validation._folder import REFERENCE


def main() -> None:
    with RSession() as r:
        for name in sys.argv[1:] or FAMILY_NAMES:
            family = load_family(name)
            if family.recordings:
                continue
            lines = [
                f"{json.dumps(case.name)}: {json.dumps(asdict(run_in_r(family, case, r)))}"
                for case in family.cases
            ]
            text = "{\n" + ",\n".join(lines) + "\n}\n"  # A line for each case keeps diffs small.
            write_atomically(REFERENCE / "recorded" / f"{name}.json", text.encode())
            print(f"{name}: {len(lines)} cases, {family.package} {r.version_of(family.package)}")


if __name__ == "__main__":
    main()
