"""Readable, fast Extra-Trees and random forests, with scikit-learn's interface.

- ``reference``: the whole algorithm in plain NumPy. It is the definition; read it first.
- ``estimators``: the four forests. ``tree``, ``shapley``, ``neighbours`` and ``intervals`` tell
  what a fitted one knows, and ``convert`` hands it to scikit-learn's tools.
- ``_forest``: the shell that keeps scikit-learn's contract, and reads users' tables.
- ``engine``: the trees of ``reference``, grown and used many times faster. Optional reading.
- ``datasets``, ``study``, ``plots``, ``report`` and ``widgets``: the course kit.

Imports run one way: the kit and the public modules, then ``_forest``, then ``engine``.
"""

import importlib
from typing import Any

from .convert import to_sklearn
from .estimators import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from .intervals import CalibratedQuantiles, predict_quantiles
from .neighbours import kernel_weights
from .shapley import shap_values

__version__ = "2.1.0"
__all__ = [
    "CalibratedQuantiles",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "compare",
    "kernel_weights",
    "predict_quantiles",
    "shap_values",
    "to_sklearn",
]


def __getattr__(name: str) -> Any:
    """Load the study tools on first use, so that a plain fit never waits for matplotlib."""
    if name == "compare":
        return importlib.import_module(".study", __name__).compare
    if name in ("datasets", "plots", "reference", "report", "study", "widgets"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
