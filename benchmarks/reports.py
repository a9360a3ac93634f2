"""What a report promises, on real cohorts: its length, its hidden counts, and a patient's range of risks.

python -m benchmarks.reports COHORTS_FOLDER [NAME ...]
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from riskcore.cohort.question import Question
from riskcore.models.sample import Sample
from riskcore.models.training_set import TrainingSet
from riskcore.report.documents import report
from riskcore.report.files import report_file
from riskcore.stats.rounding import Rounding
from riskcore.study.doubts.review import review
from riskcore.study.settings import Settings
from riskcore.study.training.bootstrap import resampled
from riskcore.study.training.crossvalidation import fit_models
from riskcore.study.training.train import Upload, settings_to_fit, train
from riskcore.validation.resampling import run_all
from tests.report.intruder import Intruder
from tests.report.test_disclosure import small_counts
from tests.report.test_paper import main_pages
from tests.simulate import Trained, as_csv, written
from tests.validation.test_planning import DESIGNS, coverage

COHORTS = ("pbc", "gbsg", "heart_failure", "heart_disease_4site", "mi_complications", "rotterdam")
REFITS = 100


def studied(folder, entry):
    """Trains on four rows in five, and keeps the fifth as new patients."""
    frame = pd.read_csv(folder / entry["file"], keep_default_na=False, na_values=[""])
    new = frame.index % 5 == 0
    question = Question(
        entry["outcome"],
        (str(entry["event"]),),
        time=entry.get("time"),
        horizons=(entry["benchmark_horizon"],) if entry.get("time") else (),
        no_events=("1",) * (entry["name"] == "pbc"),  # a transplant, as in the other benchmarks
        exclude=tuple(filter(None, [*entry["exclude"], entry.get("site")])),
    )
    upload = Upload(entry["file"], as_csv(frame[~new]))
    done = Trained(
        frame, upload, *train(upload, Settings(question=question, repeats=1), resamples=REFITS)
    )
    return done, done.scores(frame[new]).values


def ranges(done, new):
    """Sets each new patient's range, from the model file, against the refits themselves."""
    study = done.study
    found = review(study.settings.table(done.upload.data), study.settings)
    cohort = found.cohort()
    settings = settings_to_fit(study.settings, cohort, found.learns_missing)

    def refit(number):
        count = resampled(cohort.outcome, None, 0, number)
        rows = count > 0
        sample = Sample.of(cohort.outcome.take(rows), study.question.axis[0], count[rows])
        models, _ = fit_models(
            TrainingSet(cohort.frame[rows], [sample], settings.learn_missing),
            settings,
            settings.fits,
        )
        return {key: model.predict(new)[:, 0] for key, model in models.items()}

    refits = list(run_all(refit, range(REFITS)))
    shares = {}
    for key, model in study.models.items():
        risks = np.array([each[key] for each in refits])
        interval = study.instability.models[key].interval
        encoding = study.description.profile.encoding
        own = model.predict(new)[:, 0]
        low, high = np.transpose(
            [interval(encoding, new[i : i + 1], own[i]) for i in range(len(new))]
        )
        held = ((low <= risks) & (risks <= high)).mean(axis=0)
        shares |= {f"{key} held": held.mean(), f"{key} worst tenth": np.quantile(held, 0.1)}
    return shares


def intrusion(study, below):
    small = small_counts(study, below)
    blanked = Intruder(report(study, with_supplement=True))
    blanked.forget(small)
    rounding = Rounding(below)
    hidden = report(written(study, hide_below=below), with_supplement=True)
    rounded = Intruder(hidden, rounding.step, rounding.limit)
    recovered = [
        sum(low == high for low, high in each.ranges(small).values()) for each in (blanked, rounded)
    ]
    names = (f"under {below}", f"recovered if blanked, {below}", f"recovered, {below}")
    return dict(zip(names, (len(small), *recovered), strict=True))


def main(folder, names):
    results = {}
    for entry in json.loads((folder / "manifest.json").read_text()):
        if entry["name"] in names:
            done, new = studied(folder, entry)
            pages = {"main pages": len(main_pages(report_file(done.study, ".pdf")))}
            results[entry["name"]] = (
                pages | ranges(done, new) | intrusion(done.study, 5) | intrusion(done.study, 10)
            )
    print(pd.DataFrame(results).round(3).to_string())
    print(
        "Coverage of sensitivity, specificity and the predictive values, in 2,000 cohorts of 400:"
    )
    for design in DESIGNS:
        print(design.__name__.strip("_"), coverage(design, 2000).round(3))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or COHORTS)
