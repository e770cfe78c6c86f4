"""Windows programs under Wine. scripts/test-windows unpacks the zip in $DATABUILD_WINDOWS."""
import os
import subprocess
from pathlib import Path

from programs import ENVIRONMENT

WINDOWS = Path(os.environ["DATABUILD_WINDOWS"])


def on_windows(path):
    """As a user there writes it."""
    return "Z:" + str(path).replace("/", "\\")


def start(program, *words, folder=None):
    return subprocess.Popen(["wine", program, *words], cwd=folder, env=ENVIRONMENT,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)


def wine(program, *words, folder=None):
    """The standard output, as bytes, of a program that has to succeed."""
    done = subprocess.run(["wine", program, *words], cwd=folder, env=ENVIRONMENT, timeout=900,
                          stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, f"{words} exited with {done.returncode}: {done.stderr!r}"
    return done.stdout
