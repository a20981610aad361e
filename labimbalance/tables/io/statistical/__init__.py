"""The files of R, SPSS, Stata and SAS."""
