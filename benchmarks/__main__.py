"""Run the benchmark, and write ``results.json`` after each part of it."""

import argparse
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from mini_et.report.text import machine_name

from . import calls, forests, peers, processes, shapes, summary

RESULTS = Path(__file__).with_name("results.json")
PACKAGES = """numba numpy scikit-learn scikit-learn-intelex ydf wlearn-rf onnxruntime shap
    quantile-forest""".split()
SECTIONS = {
    "calls": calls.measure,
    "threads": calls.threads,
    "pickle": calls.pickle_bytes,
    "memory": processes.peak_megabytes,
    "start_up": processes.start_up,
    "compiling": processes.compiling,
}


def save(results: dict[str, Any]) -> None:
    results |= summary.summarise(results)
    rounded = json.loads(json.dumps(results), parse_float=lambda x: float(f"{float(x):.4g}"))
    RESULTS.write_text(json.dumps(rounded, indent=1) + "\n")


def main() -> None:
    groups = {"tuned": [*shapes.TUNED], "held_out": [*shapes.held_out()]}
    every = [*groups["tuned"], *groups["held_out"], *SECTIONS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        help=f"rerun only these, and keep the rest: {', '.join([*groups, *SECTIONS])}, or a shape"
        " such as '70,000 x 30'",
    )
    named = [part for name in parser.parse_args().parts for part in groups.get(name, [name])]
    if unknown := set(named) - set(every):
        parser.error(f"no such part: {'; '.join(sorted(unknown))}")

    results = json.loads(RESULTS.read_text()) if named else {"shapes": {}}
    results["machine"] = machine_name()
    results["versions"] = {package: version(package) for package in PACKAGES}
    results["versions"][peers.NEWEST] = forests.NEWEST_VERSION
    with threadpool_limits(1):
        for part in (progress := tqdm(named or every, unit="part")):
            progress.set_description(part)
            if part in SECTIONS:
                results[part] = SECTIONS[part]()
            else:
                results["shapes"][part] = forests.measure(part)
                results["shapes"][part]["held_out"] = part in groups["held_out"]
            save(results)
    for name, found in results["speed_up"].items():
        if found["each"]:
            print(f"{name:20}{found['mean']:6.1f}; least {found['least']:.1f}, on {found['worst']}")
    for loss in results["losses"]:
        print(
            "Loses to {peer}: {what} on {problem}, {ours:.3g} to {theirs:.3g} {unit}".format(**loss)
        )


if __name__ == "__main__":
    main()
