# %% [markdown]
# # After go-live: monitor, recalibrate and explain
#
# A model for hepatitis C antibody is trained on NHANES 2005-2012, and then "goes live" on the three
# later cycles. In 2017-2018 the survey's laboratory changed its chemistry analyser. Nobody tells
# the model.

# %%
from IPython.display import display

import labimbalance as li

table = li.datasets.load("nhanes_hepatitis.csv.gz").data
early, later = table[table["cycle"] <= "2011-2012"], table[table["cycle"] > "2011-2012"]
others = table.columns.intersection(["participant_id", "cycle", "hbsag", "anti_hbc", "hcv_rna"])
study = li.run_study(early, "anti_hcv", exclude=others, recipes=li.Recipe(model="equation"), cv=5)
print(model := study.final_model())

# %% [markdown]
# ## Monitoring
#
# NHANES has cycles and no dates, so each cycle is a period. With a column of dates, add
# `every="month"`. An alarm names its analyte, and counts the calls that the shift changes.

# %%
print(monitoring := model.monitor(later, date="cycle"))
monitoring.report("monitoring.html")
display(monitoring.plot())

# %% [markdown]
# The earlier cycles have alarms too. They are smaller, but real: each cycle samples other counties,
# and over these years the platelet counts fall. The 2015-2016 cycle seems short of cases because
# its confirmed antibody results are not public.
#
# In 2017-2018, AST falls by a sixth and LDH rises by
# a fifth. Both lower the risk, so the model flags fewer patients and expects too few cases.
#
# ## Recalibration
#
# The new analyser is here to stay, so the risks and the cut-off are refitted to its results. The
# new model's figures are cross-validated, and it records the model that it came from.

# %%
latest = table[table["cycle"] == "2017-2018"]
print(model.evaluate(latest))
print(updated := model.recalibrate(latest))
updated.save("hcv-2018.model")

# %% [markdown]
# ## Why did this patient score so high?
#
# Each bar is one result's part in the log-odds, against a typical patient.

# %%
scores = updated.score_table(latest, reasons=3)
highest = scores["risk"].idxmax()
print(scores.loc[highest])
display(updated.plot_explanation(latest, row=highest))
