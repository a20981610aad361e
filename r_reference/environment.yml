# The R that the tests compare with. `python3 scripts/test.py` installs it in .r-env.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-base=4.5
  - r-cvauc
  - r-e1071
  - r-haven
  - r-mice
  - r-proc
  - r-randomforest
  - r-ranger
  - r-reticulate
  - r-rose
