# A whole study from R, through reticulate. The data is simulated.
#
# Point R at the Python that has labimbalance, and run this file:
#   RETICULATE_PYTHON=/path/to/python Rscript 11_called_from_r.R

li <- reticulate::import("labimbalance")

# An ordinary data frame. Use your own here, or give a file's name: .xlsx, .csv, .rds, .sav, ...
results <- li$simulate_hepatitis(600, 80)
results$Sex <- factor(results$Sex, c("Male", "Female"))
is_later <- results$`Patient ID` %in% tail(unique(results$`Patient ID`), 150)

# Numbers need no L, and named vectors and lists stand for Python's dicts.
study <- li$run_study(
  results[!is_later, ], outcome = "HBsAg", patient_id = "Patient ID",
  recipes = list(li$Recipe(model = "logistic"), li$Recipe(model = "logistic", balance = "smote")),
  practice = c("Raised ALT" = "`ALT (U/L)` > 40"),
  cv = 3, n_jobs = 1, progress = FALSE
)
print(study$summary()[c("auc", "auc_low", "auc_high")])
print(study$against_practice()[c("tests", "cases", "model_cases")])

# Every table comes back as a data frame, so R's own tools apply to it.
print(aggregate(risk ~ recipe + is_positive, study$predictions, median))

model <- study$final_model()
scores <- model$score_table(results[is_later, ])
print(table(call = scores$call, HBsAg = results$HBsAg[is_later]))

study$report("report.html")
model$save("hbsag.model")
