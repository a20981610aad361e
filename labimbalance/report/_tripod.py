"""Where a report answers each item of TRIPOD+AI (Collins et al., BMJ 2024;385:e078378)."""

# The items, their topic, and the ids of the sections that answer them.
COVERED: list[tuple[str, str, tuple[str, ...]]] = [
    ("1, 2, 4", "Title, summary and aim", ("finding",)),
    ("7, 9a", "Preparing the data; the choice of predictors", ("data", "predictors")),
    ("10", "Sample size", ("size",)),
    ("11", "Missing data", ("gaps", "methods")),
    ("12a–c, 12e, 12g", "Splits, models, tuning and measures", ("methods",)),
    ("13", "Class imbalance and recalibration", ("balancing", "methods")),
    ("15", "The model's output and cut-off", ("practice", "methods")),
    ("16, 20c", "Training against evaluation data", ("drift",)),
    ("20a–b, 21", "Flow, number and characteristics of patients", ("data", "cohort", "methods")),
    ("23a", "Performance, overall and in subgroups", ("recipes", "classes", "risks", "subgroups")),
]

# What no table of results can tell.
OPEN: list[tuple[str, str]] = [
    ("3a–c", "Clinical setting, intended use and users, and known health inequalities"),
    ("5a–b", "Source of the data, its dates, and whom it represents"),
    ("6a–c", "Centres, who was eligible, and any treatment"),
    ("8a–c", "How and when the outcome was established, by whom, and whether blind"),
    ("9b–c", "Analysers, methods and timing of the predictors"),
    ("12d, 23b", "Differences between centres, if several took part"),
    ("12f, 24", "Any later updating of the model"),
    ("14", "Steps taken towards fairness"),
    ("17", "Ethical approval and consent"),
    (
        "18a–f",
        "Funding, conflicts of interest, protocol, registration, and access to data and code",
    ),
    ("19", "Involvement of patients and the public"),
    ("22", "Where the final model is kept, and who may use it"),
    ("25, 26", "Interpretation and limitations"),
    ("27a–c", "Handling of poor specimens in use, training of users, and next steps"),
]
