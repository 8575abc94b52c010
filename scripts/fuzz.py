"""Runs the targets of tests/fuzz from build-fuzz, seeded from the project's own tests.

Each target keeps its corpus in build-fuzz/corpus. An input that it fails on is left in build-fuzz/findings,
beside the target's log.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build-fuzz"
TESTS = ROOT / "tests"
MAX_SEED_BYTES = 1 << 16


def lit_cases(_: Path) -> Iterable[bytes]:
    for path in [*TESTS.glob("lit/stablehlo/**/*.mlir"), *TESTS.glob("lit/graph/*.mlir")]:
        for case in path.read_bytes().split(b"// -----"):
            yield re.sub(rb"(?m)^\s*//.*\n", b"", case)


def argument_type_specs(_: Path) -> Iterable[bytes]:
    for path in TESTS.glob("lit/graph/populate-argument-types*.mlir"):
        yield from re.findall(rb"'types=\{?(.*?)\}?'", path.read_bytes())


def portable_artifacts(scratch: Path) -> Iterable[bytes]:
    subprocess.run([sys.executable, TESTS / "python/inputs/jax_programs.py", scratch], check=True)
    return [path.read_bytes() for path in scratch.iterdir()]


def onnx_models(scratch: Path) -> Iterable[bytes]:
    subprocess.run([sys.executable, TESTS / "python/onnx_import/operator_cases.py", scratch], check=True)
    for path in TESTS.glob("lit/onnx/*.onnxtxt"):
        yield subprocess.check_output([sys.executable, TESTS / "lit/onnx/Inputs/encode.py", path])
    yield from (path.read_bytes() for path in scratch.iterdir())


def files_of_command_tests(pattern: str, scratch: Path) -> Iterable[bytes]:
    tests = [TESTS / f"python/command/test_{name}.py" for name in ("tensor_files", "binding", "artifacts")]
    subprocess.run([sys.executable, "-m", "pytest", "-q", f"--basetemp={scratch}", *tests], check=True)
    return [path.read_bytes() for path in [*scratch.rglob(pattern), *TESTS.rglob(pattern)] if path.is_file()]


# Each is given an empty folder.
SEEDS: dict[str, Callable[[Path], Iterable[bytes]]] = {
    "stablehlo-text": lit_cases,
    "portable-artifact": portable_artifacts,
    "onnx": onnx_models,
    "npy": partial(files_of_command_tests, "*.npy"),
    "safetensors": partial(files_of_command_tests, "*.safetensors"),
    "artifact": partial(files_of_command_tests, "*.faltung"),
    "argument-type-spec": argument_type_specs,
}


def seed_corpus(target: str) -> Path:
    corpus = BUILD / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        seeds = {seed for seed in SEEDS[target](Path(scratch)) if len(seed) <= MAX_SEED_BYTES}
    if not seeds:
        sys.exit(f"error: the tests gave no seeds for {target}")
    for number, seed in enumerate(sorted(seeds)):
        (corpus / f"seed-{number}").write_bytes(seed)
    return corpus


def fuzz(target: str, seconds: int) -> bool:
    findings = BUILD / "findings"
    findings.mkdir(exist_ok=True)
    flags = [f"-max_total_time={seconds}", "-timeout=30", f"-artifact_prefix={findings}/{target}-"]
    log = findings / f"{target}.log"
    with log.open("w") as output:
        line = [str(BUILD / "bin" / f"fuzz-{target}"), *flags, str(seed_corpus(target))]
        passed = subprocess.run(line, stdout=output, stderr=output, check=False).returncode == 0
    last = log.read_text(errors="replace").splitlines()[-1]
    print(f"{target}: {last}" if passed else f"{target}: FAILED, see {log}", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(SEEDS), help=f"of {', '.join(SEEDS)}")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if unknown := set(options.targets) - set(SEEDS):
        parser.error(f"no target is called {unknown.pop()}")
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = list(pool.map(partial(fuzz, seconds=options.seconds), options.targets))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
