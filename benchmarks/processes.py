"""What only a fresh process can show: compiling, start-up time and peak memory. Linux only."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial

from .clock import best, seconds

MODULES = {"mini_et": "mini_et", "scikit-learn": "sklearn.ensemble"}
_SMALL_FIT = """
import numpy, {module}
X = numpy.random.default_rng(0).random((200, 5))
{module}.ExtraTreesClassifier().fit(X, X[:, 0] > 0.5).predict(X)
"""
_LARGE_FIT = """
import re, numpy, {module}
def megabytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
rng = numpy.random.default_rng(0)
X = rng.normal(size=({rows}, 20))
y = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=len(X)) > 0
{module}.ExtraTreesClassifier(1).fit(X[:99], y[:99]).predict(X[:99])
before = megabytes("VmRSS")
{module}.ExtraTreesClassifier(10, random_state=0).fit(X, y)
print(megabytes("VmHWM") - before)
"""
# The engine picks its kernels by a table's size and kind, so each step meets several.
_EVERY_KERNEL = """
import json, timeit, numpy, pandas, mini_et
X = numpy.random.default_rng(0).random((200_000, 20))
y, whole = (X[:, 0] > 0.5).astype(int), (100 * X).round()
mixed = pandas.DataFrame(numpy.where(X < 0.01, numpy.nan, whole)).astype({1: "category"})
def fit(family):
    kinds = getattr(mini_et, family + "Classifier"), getattr(mini_et, family + "Regressor")
    trees, seed = {200: 100, len(X): 16}, {"random_state": 0}
    return [kind(trees[len(T)], **seed).fit(T, y[: len(T)]) for kind in kinds for T in tables]
def predict():
    return [f.predict(T[:rows]) for f, T in zip(forests, 8 * tables) for rows in (1, 20_000)]
def compiling(action):
    first, again = timeit.repeat(action, number=1, repeat=2)
    return max(first - again, 0)
found = {}
for name, inputs in {"float64": [X], "float32": [X.astype("f4")], "other": [whole, mixed]}.items():
    tables, forests = [T[:rows] for T in inputs for rows in (200, None)], []
    found[name] = {
        "ET fit": compiling(lambda: forests.extend(fit("ExtraTrees"))),
        "RF fit": compiling(lambda: forests.extend(fit("RandomForest"))),
        "predict": compiling(predict),
    }
print(json.dumps(found))
"""


def _python(code: str, **variables: str) -> str:
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=environment | variables, text=True)


def _on_a_new_machine(code: str) -> str:
    with tempfile.TemporaryDirectory() as empty:
        return _python(code, NUMBA_CACHE_DIR=empty)


def compiling() -> dict[str, dict[str, float]]:
    """Seconds by input and step. A step compiles only what the steps before it have not."""
    return json.loads(_on_a_new_machine(_EVERY_KERNEL))


def start_up() -> dict[str, dict[str, float]]:
    """Seconds to start Python, import, fit 200 rows and predict them."""
    programs = {library: _SMALL_FIT.format(module=module) for library, module in MODULES.items()}
    usual = best({k: partial(seconds, partial(_python, code)) for k, code in programs.items()})
    first = seconds(partial(_on_a_new_machine, programs["mini_et"]))
    return {"start-up": usual, "start-up, with compiling": usual | {"mini_et": first}}


def peak_megabytes() -> dict[str, dict[str, float]]:
    """Memory above the data's own, for ten trees."""
    return {
        f"{rows:,} x 20": {
            library: float(_python(_LARGE_FIT.format(module=module, rows=rows)))
            for library, module in MODULES.items()
        }
        for rows in (50_000, 500_000)
    }
