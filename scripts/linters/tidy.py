"""Runs clang-tidy on the files of a compile database, on every core.

Files that compile together are checked together, as one text, so that each is a main file to every
check. One that passed is not checked again until it, a header that it includes, its command, the
configuration or clang-tidy changes.
"""
import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Entry = dict[str, str]
CONFIGURATION = Path(__file__).resolve().parents[2] / ".clang-tidy"


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def sources_of(entry: Entry) -> list[Path]:
    file = Path(entry["file"])
    joined = file.parent.name == "Unity"
    names = re.findall(r'#include "(.+)"', file.read_text()) if joined else [str(file)]
    return [Path(name).resolve() for name in names if name.endswith(".cpp")]


def compiler_of(entry: Entry) -> list[str]:
    """Its command, without the file and the output that end it."""
    words = shlex.split(entry["command"])
    return words[:words.index("-o")]


@functools.cache
def flags_to_cross(compiler: str) -> list[str]:
    """Clang finds neither the target nor the C++ library of MinGW's compiler."""
    if "mingw" not in compiler:
        return []
    library = Path(subprocess.check_output([compiler, "-print-file-name=include/c++"],
                                           text=True).strip())
    target = subprocess.check_output([compiler, "-dumpmachine"], text=True).strip()
    return [f"--target={target}", "-nostdinc++", f"-isystem{library}",
            f"-isystem{library / target}", "-Qunused-arguments"]


def inputs_of(entry: Entry) -> list[Path]:
    """The file and all that it includes; nothing if it does not preprocess."""
    rule = subprocess.run([*compiler_of(entry), "-M", entry["file"]], cwd=entry["directory"],
                          capture_output=True, text=True)
    if rule.returncode != 0:
        return []
    names = shlex.split(rule.stdout.replace("\\\n", " ").replace("'", "\\'").replace("$$", "$"))
    return [Path(entry["directory"], name) for name in names[1:]]


def key_of(entry: Entry, version: bytes) -> str | None:
    inputs = inputs_of(entry)
    if not inputs:
        return None
    key = hashlib.sha256(version + entry["command"].encode())
    for path in [*inputs, CONFIGURATION]:
        key.update(os.fsencode(path) + b"\0" + digest_of(path))
    return key.hexdigest()


def check(entry: Entry) -> str | None:
    """What clang-tidy says of a failure, placed in the files that were joined."""
    texts = [(source, source.read_text()) for source in sources_of(entry)]
    places = [f"{source}:{line + 1}" for source, text in texts for line in range(text.count("\n"))]
    own_folders = sorted({f"-iquote{source.parent}" for source, _ in texts})
    compiler, *flags = compiler_of(entry)
    flags = [flag for flag in flags if not flag.startswith("-Wa,")] + flags_to_cross(compiler)
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.write("".join(text for _, text in texts))
        joined.flush()
        run = subprocess.run(["clang-tidy", f"--config-file={CONFIGURATION}", "--quiet",
                              joined.name, "--", *flags, *own_folders],
                             cwd=entry["directory"], capture_output=True, text=True,
                             errors="replace")
    said = re.sub(re.escape(joined.name) + r":(\d+)", lambda found: places[int(found[1]) - 1],
                  run.stdout + run.stderr)
    return said if run.returncode != 0 else None


def passes(entry: Entry, build: Path, version: bytes) -> bool:
    key = key_of(entry, version)
    passed = build / "tidy-passed"
    if key and (passed / key).exists():
        return True
    said = check(entry)
    if said is not None:
        print(f"{entry['file']} failed:\n{said}", file=sys.stderr)
    elif key:
        passed.mkdir(exist_ok=True)
        (passed / key).touch()
    return said is None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of compile_commands.json")
    parser.add_argument("files", type=Path, nargs="*", help="default: every .cpp file in it")
    args = parser.parse_args()

    database: list[Entry] = json.loads((args.build / "compile_commands.json").read_bytes())
    chosen = {file.resolve() for file in args.files}
    entries = [entry for entry in database if any(not chosen or source in chosen
                                                  for source in sources_of(entry))]
    if not entries or chosen - {source for entry in entries for source in sources_of(entry)}:
        parser.error("the compile database lacks the files to check; configure again")
    # Largest first, so that no core is left alone with a long one.
    entries.sort(key=lambda entry: -sum(source.stat().st_size for source in sources_of(entry)))

    version = subprocess.check_output(["clang-tidy", "--version"])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda entry: passes(entry, args.build, version), entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} units pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
