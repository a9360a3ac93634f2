# R's side of benchmarks/competing.py.
suppressMessages({library(survival); library(prodlim); library(riskRegression); library(cmprsk)})
arguments <- commandArgs(trailingOnly = TRUE)
patients <- read.csv(arguments[2])
horizon <- as.numeric(arguments[4])

held_out_risks <- function() {
  predictors <- setdiff(names(patients), c("time", "status", "fold"))
  found <- data.frame(cause_specific = numeric(nrow(patients)), fine_gray = 0)
  for (fold in unique(patients$fold)) {
    test <- patients$fold == fold
    filled <- patients
    for (name in predictors) {
      filled[is.na(filled[[name]]), name] <- median(filled[!test, name], na.rm = TRUE)
    }
    train <- filled[!test, ]
    both <- CSC(reformulate(predictors, "Hist(time, status)"), data = train)
    risk <- predictRisk(both, filled[test, ], times = horizon, cause = 1, product.limit = FALSE)
    found$cause_specific[test] <- pmin(risk, 1)
    direct <- crr(train$time, train$status, as.matrix(train[predictors]), variance = FALSE)
    curves <- predict(direct, as.matrix(filled[test, predictors]))
    found$fine_gray[test] <- curves[max(which(curves[, 1] <= horizon)), -1]
  }
  found
}

measures <- function() {
  scored <- Score(list(model = patients$risk), Hist(time, status) ~ 1, data = patients,
                  times = horizon, cause = 1, summary = "ipa", se.fit = FALSE)
  curve <- timepoints(cuminc(patients$time, patients$status), horizon)
  data.frame(auc = scored$AUC$score$AUC, brier = scored$Brier$score$Brier[2],
             scaled_brier = scored$Brier$score$IPA[2], incidence = curve$est[1, 1])
}

write.csv(if (arguments[1] == "fit") held_out_risks() else measures(), arguments[3], row.names = FALSE)
