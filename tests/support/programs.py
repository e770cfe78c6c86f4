"""Runs the real programs, for tests in Python. $DATABUILD_BIN is the folder that has them."""
import json
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
# scripts/test-windows has stand-ins run the Windows programs instead.
BIN = Path(os.environ.get("DATABUILD_STAND_INS") or os.environ.get("DATABUILD_BIN") or
           CHECKOUT / "build/bin")
# Under a CI service's pull request, no test could publish.
LEFT_OUT = ("DATABUILD_", "GITHUB_", "GITLAB_", "JENKINS_")
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if name == "DATABUILD_WINDOWS" or not name.startswith(LEFT_OUT)}
ENVIRONMENT["DATABUILD_USER"] = "ana"


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def run(folder, *words, program="databuild", **options):
    return subprocess.run([BIN / program, *words], cwd=folder, env=ENVIRONMENT, text=True,
                          errors="replace", capture_output=True, timeout=600, **options)


def must(folder, *words):
    """The standard output of a `databuild` command that has to succeed."""
    done = run(folder, *words)
    if done.returncode != 0:
        raise AssertionError(f"{words} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def must_json(folder, *words):
    return json.loads(must(folder, *words))


@contextmanager
def serving(folder, *words, program="databuild"):
    """Gives the URL of a server on a free port of loopback, and stops the server afterwards."""
    with subprocess.Popen([BIN / program, *words, "--listen", "127.0.0.1:0"], cwd=folder,
                          env=ENVIRONMENT, text=True, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            for line in server.stdout:
                if url := re.search(r"\w+://127\.0\.0\.1:\d+", line):
                    yield url[0]
                    return
            raise AssertionError(f"{words} did not start")
        finally:
            server.terminate()
