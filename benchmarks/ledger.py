"""What a long ledger costs: each job's time with 100,000 patients, over its time with 1,000.

python -m benchmarks.ledger
"""

import io
import time
from contextlib import redirect_stderr, redirect_stdout
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from riskcore.cli.main import main
from riskcore.cohort.examples import EXAMPLES, heart_failure
from riskcore.formats.modelfile import study_to_bytes
from riskcore.services.record_by_form import record_one_outcome, record_one_patient
from riskcore.study.settings import Settings
from riskcore.workspace.workspace import Workspace
from tests.monitoring.clinic import Clinic, named
from tests.simulate import as_csv, trained

SIZES = (1000, 100_000)
REPEATS = 21

heart = trained(heart_failure(3000), Settings(question=EXAMPLES["heart_failure"].question))
newcomer = heart_failure(50, seed=2).dropna()[:1]
patient = newcomer[heart.study.scorer.predictors].iloc[0].to_dict()
numbers = count()


def command(*arguments):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        try:
            main(list(map(str, arguments)))
        except SystemExit as ended:
            assert not ended.code, arguments


def jobs(clinic, folder):
    where = ("--workspace", clinic.project.catalogue.folder)
    one = folder / "one.csv"
    outcomes = count()

    def record_by_command():
        one.write_bytes(as_csv(named(newcomer, f"file{next(numbers)}")))
        command("monitor", "study", "--patients", one, *where)

    predict = ("predict", folder / "m.riskcore", one, "--out", folder / "risks.csv")
    return {
        "monitor": lambda: command("monitor", "study", *where),
        "monitor, with one patient": record_by_command,
        "one patient by form": lambda: record_one_patient(
            clinic.project, heart.study, f"form{next(numbers)}", patient, False
        ),
        "predict --project": lambda: command(*predict, "--project", "study", *where),
        "one outcome, which replays the ledger": lambda: record_one_outcome(
            clinic.project, heart.study, f"p-{next(outcomes)}", "Alive", 5000, True
        ),
    }


with TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "m.riskcore").write_bytes(study_to_bytes(heart.study))
    work = []
    for size in SIZES:
        clinic = Clinic(heart, Workspace(folder / str(size)))
        start = time.perf_counter()
        clinic.both(named(heart_failure(size, seed=1), "p"))
        print(f"Recording {size:,} patients and outcomes: {time.perf_counter() - start:.1f} s")
        work.append(jobs(clinic, folder))
    for job in work[0]:
        times = ([], [])
        for _ in range(5 if "replays" in job else REPEATS):
            for each, taken in zip(work, times, strict=True):
                start = time.perf_counter()
                each[job]()
                taken.append(time.perf_counter() - start)
        short, long = map(median, times)
        print(f"{job}: {long / short:.2f} times ({1000 * short:.0f} ms and {1000 * long:.0f} ms)")
