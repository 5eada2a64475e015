"""Fitting and batch prediction, shape by shape.

Two entrants need a process of their own. Run as a module, this file is that process: it answers
each line of arguments to `step` with a line of JSON.
"""

import json
import os
import subprocess
import sys
from functools import cache, partial
from typing import Any

from llvmlite.binding import get_host_cpu_features
from sklearn.metrics import accuracy_score, r2_score
from threadpoolctl import threadpool_limits

from . import peers
from .clock import race, seconds
from .shapes import problem, shape

NEWEST_VERSION = "1.10.0"
FAMILIES = {"ET": "ExtraTrees", "RF": "RandomForest"}
MOST_ROWS_FOR_ONNX = 3000  # a larger forest takes too long to convert

_fitted: dict[str, Any] = {}  # each library's latest model, in the process that fitted it


def step(action: str, library: str, family: str, name: str, trees: int) -> float:
    """The seconds to "fit" or to "predict", or else the latest fit's test score."""
    data = problem(name) if library in peers.TAKE_CATEGORIES else problem(name).one_hot()
    if action == "fit":
        options = {"n_estimators": trees, **shape(name).parameters}
        model = _fitted[library] = peers.build(library, family, data, options)
        return seconds(lambda: model.fit(data.X, data.y, sample_weight=data.weight))
    predict = partial(_fitted[library].predict, data.X_test)
    if action == "predict":
        return seconds(predict)
    return (r2_score if data.task == "Regressor" else accuracy_score)(data.y_test, predict())


@cache
def _process(library: str) -> subprocess.Popen:
    """It ends when this one does, since its input then closes."""
    python, environment = [sys.executable], dict(os.environ)
    if library == peers.NARROW:
        features = get_host_cpu_features()
        features.update({f: False for f in features if f.startswith(("avx512", "avx10", "evex"))})
        environment["NUMBA_CPU_FEATURES"] = features.flatten()
    else:  # the book pins an older release, so uv makes a second environment
        python += "-m uv run --quiet --isolated --no-project --python >=3.12".split()
        python += ["--with-editable", ".", "--with", f"scikit-learn=={NEWEST_VERSION}", "python"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([*python, "-m", __name__], env=environment, text=True, **pipes)


def _step_anywhere(action: str, library: str, *rest: Any) -> float:
    if library not in (peers.NARROW, peers.NEWEST):
        return step(action, library, *rest)
    process = _process(library)
    print(json.dumps([action, library, *rest]), file=process.stdin, flush=True)
    if not (answer := process.stdout.readline()):
        raise RuntimeError(f"The process for {library} stopped; its error is above.")
    return float(answer)


def _contest(family: str, name: str) -> dict[str, dict[str, Any]]:
    """Each library's test score, and its best seconds in each order to fit and to predict."""
    data, (_, trees, parameters) = problem(name), shape(name)
    libraries = peers.entrants(family, data, parameters)

    def run(action: str, library: str, trees: int = trees) -> float:
        return _step_anywhere(action, library, family, name, trees)

    for library in "mini_et", peers.NARROW:  # compiles, which `processes` times
        run("fit", library, 1)
    one_tree = run("fit", "mini_et", 1)
    fits = race({library: partial(run, "fit", library) for library in libraries})
    found = {library: {"score": run("score", library)} for library in libraries}
    found["mini_et"]["one tree"] = one_tree

    runs = {library: partial(run, "predict", library) for library in libraries}
    if family == "ExtraTrees" and len(data.y) <= MOST_ROWS_FOR_ONNX:
        converted = peers.through_onnx(_fitted["scikit-learn"], data.one_hot().X_test)
        runs["onnxruntime"], found["onnxruntime"] = partial(seconds, converted), {}
    for action, timed in ("fit", fits), ("predict", race(runs)):
        for library, times in timed.items():
            found[library][action] = [min(order) for order in (times[::2], times[1::2]) if order]
    return found


def measure(name: str) -> dict[str, Any]:
    data = problem(name)
    rows, columns = data.X.shape
    sizes = {"rows": rows, "columns": columns, "predicted": len(data.y_test)}
    contests = {short: _contest(family, name) for short, family in FAMILIES.items()}
    return sizes | {"trees": shape(name).trees} | contests


if __name__ == "__main__":
    with threadpool_limits(1):
        for line in sys.stdin:
            print(step(*json.loads(line)), flush=True)
