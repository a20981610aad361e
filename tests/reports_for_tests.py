"""Small simulated studies, and the words of their reports."""

import docx
import numpy as np
import pandas as pd
from bs4 import BeautifulSoup
from scipy.special import expit

import labimbalance as li


def table(n=600, strength=1.5):
    z = np.random.default_rng(0).normal(size=(5, n))
    columns = {"alt_U_L": 30 + 5 * z[0], "basophils_10e9_L": 5 + z[1], "age_years": 50 + 9 * z[2]}
    columns = pd.DataFrame(columns).round(1).assign(sex=np.where(z[3] > 0, "Female", "Male"))
    is_case = np.random.default_rng(1).random(n) < expit(-2.5 + strength * (z[0] - z[1]))
    return columns.assign(anti_hcv=is_case.astype(int))


def run(rows, outcome="anti_hcv", **options):
    usual = {"recipes": li.Recipe(model="logistic"), "cv": 3, "progress": False, "n_jobs": 1}
    return li.run_study(rows, outcome, **(usual | options))


def text_of(path):
    if path.suffix == ".html":
        return " ".join(BeautifulSoup(path.read_bytes(), "html.parser").main.get_text(" ").split())
    blocks = docx.Document(path).element.xpath("//w:p")
    return " ".join(" ".join(block.text for block in blocks).split())


def summary(study, folder, suffix="html", **options):
    return text_of(study.report(folder / f"s.{suffix}", detail="summary", n_jobs=1, **options))
