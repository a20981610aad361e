"""Install whatever the documentation site needs in .venv, and build it in build/site.

The site works without a server or a network: open build/site/index.html. The vignettes are run for
the gallery, and their results are kept until the code or the data changes.
"""

import argparse
import sys

from environments import PYTHON, ROOT, install_package, run

HOME = ROOT / "build" / "site" / "index.html"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-run", action="store_true", help="run no vignettes")
    parser.add_argument("--strict", action="store_true", help="fail on any warning")
    parser.add_argument("--no-install", action="store_true", help="use this Python as it is")
    arguments = parser.parse_args()
    if not arguments.no_install:
        install_package("docs")
        return run([PYTHON, __file__, "--no-install", *sys.argv[1:]])

    from docs_site.build import build  # It needs what has just been installed.

    problems = build(ROOT / "build", run_vignettes=not arguments.no_run, strict=arguments.strict)
    for problem in problems:
        print(f"Warning: {problem}", file=sys.stderr)
    if not HOME.exists() or (problems and arguments.strict):
        return 1
    print(f"Open {HOME}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
