"""Runs the R script named on the command line through rpy2, as Rscript would run it.

conda's R needs a newer C++ library than some systems have, and cannot load once numpy has loaded
the older one. So this runs in a process of its own, and imports nothing else.
"""

import sys
from pathlib import Path

import rpy2.rinterface as r

r.initr()
r.evalr(Path(sys.argv[1]).read_text(encoding="utf-8"))
