import os
import subprocess
import sys

import pytest

PROGRAM = """
import os
from threadpoolctl import threadpool_info
from riskcore.validation.running import run_all

def threads(_=None):
    import scipy.linalg, sklearn.ensemble
    return {each["num_threads"] for each in threadpool_info()}

print(*run_all(threads, [1, 2], 0), threads(), os.environ["OMP_NUM_THREADS"])
"""


@pytest.mark.slow
@pytest.mark.skipif(os.cpu_count() == 1, reason="One core has one thread")
def test_libraries_that_a_task_loads_have_one_thread_until_it_ends():
    others = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    environment = others | {"OMP_NUM_THREADS": "2"}
    said = subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True)
    assert said.split() == ["{1}", "{1}", "{2}", "2"]
