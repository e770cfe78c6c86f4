"""Runs clang-tidy on the files of a compile database, on every core.

A file that passed is not checked again until it, a header that it includes, its command, the
configuration or clang-tidy changes.
"""
import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Entry = dict[str, str]


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def inputs_of(entry: Entry) -> list[Path]:
    """The file and all that it includes; nothing if it does not preprocess."""
    words = shlex.split(entry["command"])
    output = words.index("-o")
    del words[output:output + 2]
    rule = subprocess.run([*words, "-M"], cwd=entry["directory"], capture_output=True, text=True)
    if rule.returncode != 0:
        return []
    names = shlex.split(rule.stdout.replace("\\\n", " ").replace("'", "\\'").replace("$$", "$"))
    return [Path(entry["directory"], name) for name in names[1:]]


def key_of(entry: Entry, version: bytes) -> str | None:
    inputs = inputs_of(entry)
    if not inputs:
        return None
    configurations = [folder / ".clang-tidy" for folder in Path(entry["file"]).parents]
    key = hashlib.sha256(version + entry["command"].encode())
    for path in inputs + [path for path in configurations if path.exists()]:
        key.update(os.fsencode(path) + b"\0" + digest_of(path))
    return key.hexdigest()


def passes(entry: Entry, build: Path, version: bytes) -> bool:
    key = key_of(entry, version)
    passed = build / "tidy-passed"
    if key and (passed / key).exists():
        return True
    run = subprocess.run(["clang-tidy", "-p", str(build), "--quiet", entry["file"]],
                         capture_output=True, text=True, errors="replace")
    if run.returncode != 0:
        print(f"{entry['file']} failed:\n{run.stdout}{run.stderr}", file=sys.stderr)
    elif key:
        passed.mkdir(exist_ok=True)
        (passed / key).touch()
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of compile_commands.json")
    parser.add_argument("files", type=Path, nargs="*", help="default: every .cpp file in it")
    args = parser.parse_args()

    database: list[Entry] = json.loads((args.build / "compile_commands.json").read_bytes())
    entries = {Path(entry["file"]).resolve(): entry for entry in database}
    chosen: list[Path] = args.files
    files = [file.resolve() for file in chosen] or [f for f in entries if f.suffix == ".cpp"]
    if not files or not entries.keys() >= set(files):
        parser.error("the compile database lacks the files to check; configure again")
    # Largest first, so that no core is left alone with a long one.
    files.sort(key=lambda file: -file.stat().st_size)

    version = subprocess.check_output(["clang-tidy", "--version"])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda file: passes(entries[file], args.build, version), files))
    print(f"clang-tidy: {sum(results)} of {len(results)} files pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
