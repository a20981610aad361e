"""Joining CDC's NHANES files into one table of routine results and hepatitis serology."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance.errors import InputError

_CYCLES = {
    letter: f"{year}-{year + 1}"
    for letter, year in zip("DEFGHIJ", range(2005, 2018, 2), strict=True)
}
_BIOCHEMISTRY = {
    "LBXSATSI": "alt_U_L",
    "LBXSASSI": "ast_U_L",
    "LBXSGTSI": "ggt_U_L",
    "LBXSAPSI": "alp_U_L",
    "LBXSLDSI": "ldh_U_L",
    "LBDSTBSI": "bilirubin_umol_L",
    "LBDSALSI": "albumin_g_L",
    "LBDSGBSI": "globulin_g_L",
    "LBDSTPSI": "total_protein_g_L",
    "LBXSNASI": "sodium_mmol_L",
    "LBXSKSI": "potassium_mmol_L",
    "LBXSCLSI": "chloride_mmol_L",
    "LBXSC3SI": "bicarbonate_mmol_L",
    "LBDSBUSI": "urea_mmol_L",
    "LBDSCRSI": "creatinine_umol_L",
    "LBDSUASI": "urate_umol_L",
    "LBDSCASI": "calcium_mmol_L",
    "LBDSPHSI": "phosphate_mmol_L",
    "LBDSGLSI": "glucose_mmol_L",
    "LBDSCHSI": "cholesterol_mmol_L",
    "LBDSTRSI": "triglycerides_mmol_L",
    "LBDSIRSI": "iron_umol_L",
}
_BLOOD_COUNT = {
    "LBXHGB": "haemoglobin_g_dL",
    "LBXHCT": "haematocrit_pct",
    "LBXRBCSI": "rbc_10e12_L",
    "LBXMCVSI": "mcv_fL",
    "LBXMCHSI": "mch_pg",
    "LBXMC": "mchc_g_dL",
    "LBXRDW": "rdw_pct",
    "LBXPLTSI": "platelets_10e9_L",
    "LBXMPSI": "mpv_fL",
    "LBXWBCSI": "wbc_10e9_L",
    "LBDNENO": "neutrophils_10e9_L",
    "LBDLYMNO": "lymphocytes_10e9_L",
    "LBDMONO": "monocytes_10e9_L",
    "LBDEONO": "eosinophils_10e9_L",
    "LBDBANO": "basophils_10e9_L",
}
_ANALYTES = _BIOCHEMISTRY | _BLOOD_COUNT
_NEEDED: dict[str, Iterable[str]] = {
    "BIOPRO": _BIOCHEMISTRY,
    "DEMO": ("RIDAGEYR", "RIAGENDR"),
    "CBC": _BLOOD_COUNT,
    "HEPBD": ("LBXHBC", "LBDHBG"),
}
# From 2013 RNA is tested first, and an antibody is confirmed only without it.
_HEPATITIS_C: dict[str, dict[str, Iterable[str]]] = {
    "H": {"HEPC": ("LBXHCR",), "SSHEPC": ("LBDHCI",)},
    "I": {"HEPC": ("LBXHCR",)},  # The confirmed antibody is not public.
    "J": {"HEPC": ("LBXHCR", "LBDHCI")},
}
# pandas reads a transport file's zero as 5.4e-79, and other values carry a base-16 rounding error.
_PLACES = 8
_RECORD_BYTES = 80


def join_nhanes(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """Join CDC's NHANES files into the table that the vignettes call nhanes_hepatitis.csv.gz.

    Parameters
    ----------
    folder : path
        Holds DEMO, BIOPRO, CBC, HEPBD and HEPC under CDC's names, such as DEMO_D.XPT, for any of
        the cycles from 2005-2006 (D) to 2017-2018 (J). A cycle needs all five, and
        2013-2014 also needs SSHEPC_H.

    Returns
    -------
    DataFrame
        A row for each person in BIOPRO: `participant_id`, `cycle`, age, sex, 37 analytes, and the
        outcomes `hbsag`, `anti_hbc`, `anti_hcv` and `hcv_rna`. Survey weights are left out.

    Examples
    --------
    With CDC's files in a folder, `li.datasets.join_nhanes("nhanes")` gives the table. Until they
    are there, it says what is lacking.

    >>> li.datasets.join_nhanes(".")
    Traceback (most recent call last):
    labimbalance.errors.InputError: '.' holds no NHANES files of 2005-2018. ...
    """
    home = Path(folder).expanduser()
    files = {path.stem.upper(): path for path in home.glob("*.[xX][pP][tT]")}
    names = {letter: [f"{part}_{letter}" for part in _needed(letter)] for letter in _CYCLES}
    letters = [letter for letter in _CYCLES if files.keys() & names[letter]]
    if not letters:
        raise InputError(
            f"'{home}' holds no NHANES files of 2005-2018.", "Keep CDC's names, such as DEMO_D.XPT."
        )
    if absent := [f"{name}.XPT" for each in letters for name in names[each] if name not in files]:
        raise InputError(
            f"'{home}' lacks {', '.join(absent)}.",
            "Each cycle needs five files, and 2013-2014 also needs SSHEPC_H.",
        )
    return pd.concat([_cycle(files, letter) for letter in letters], ignore_index=True)


def _needed(letter: str) -> dict[str, Iterable[str]]:
    return _NEEDED | _HEPATITIS_C.get(letter, {"HEPC": ("LBDHCV",)})


def _cycle(files: dict[str, Path], letter: str) -> pd.DataFrame:
    antibody_first, needed = letter not in _HEPATITIS_C, _needed(letter)
    first, *others = (_read(files[f"{part}_{letter}"], names) for part, names in needed.items())
    raw = first.join(others)
    hcv = raw.reindex(columns=["LBDHCV", "LBXHCR", "LBDHCI"])  # Not every cycle has each.
    rna, core = hcv["LBXHCR"], raw["LBXHBC"]
    if antibody_first:
        has_antibody, has_none = hcv["LBDHCV"] == 1, hcv["LBDHCV"] == 2
    else:
        has_antibody = (rna == 1) | (hcv["LBDHCI"] == 1)
        has_none = (rna == 3) | (hcv["LBDHCI"] == 2)
    return pd.DataFrame(
        {
            "participant_id": raw.index.astype(np.int64),
            "cycle": _CYCLES[letter],
            "age_years": raw["RIDAGEYR"],
            "sex": raw["RIAGENDR"].map({1: "Male", 2: "Female"}),
            **{name: raw[variable] for variable, name in _ANALYTES.items()},
            # Surface antigen is tested only after a positive core antibody.
            "hbsag": _labels(raw["LBDHBG"] == 1, (raw["LBDHBG"] == 2) | (core == 2)),
            "anti_hbc": _labels(core == 1, core == 2),
            "anti_hcv": _labels(has_antibody, has_none),
            "hcv_rna": _labels(rna == 1, (rna == 2) | has_none),
        }
    )


def _read(path: Path, variables: Iterable[str]) -> pd.DataFrame:
    damaged = InputError(
        f"'{path.name}' is not a whole SAS transport file.", "Download it from CDC again."
    )
    if path.stat().st_size % _RECORD_BYTES:  # pandas would only warn, and lose the last rows.
        raise damaged
    try:
        table = pd.read_sas(path, format="xport")
    except (ValueError, StopIteration) as error:
        raise damaged from error
    if absent := [name for name in ("SEQN", *variables) if name not in table]:
        raise InputError(
            f"'{path.name}' lacks {', '.join(absent)}.",
            "Check that it is CDC's file.",
            column=absent[0],
        )
    return table.set_index("SEQN").round(_PLACES)


def _labels(positive: pd.Series, negative: pd.Series) -> pd.Series:
    untested = pd.Series(index=positive.index, dtype=TEXT)
    return untested.mask(negative, "Negative").mask(positive, "Positive")
