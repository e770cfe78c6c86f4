"""A tool that does what its input, a JSON object, tells it to."""
import json
import os
import signal
import sys
import time
from pathlib import Path


def scan(source, depfile):
    Path(depfile).write_text("\n".join(json.loads(Path(source).read_text()).get("needs", [])))


def obey(source, outputs, settings, report, root, name=""):
    orders = json.loads(Path(source).read_text())
    files = {file: json.dumps(text).encode() if isinstance(text, dict) else text.encode("latin-1")
             for file, text in orders.get("write", {}).items()}
    if "list" in orders:
        files[orders["list"]] = json.dumps({
            str(path.relative_to(root)): path.read_bytes().decode("latin-1")
            for path in sorted(Path(root).rglob("*"))
            if path.is_file() and "databuild-" not in str(path)}).encode()
    if "describe" in orders:
        files["described.txt"] = json.dumps(
            {"name": name, "settings": json.loads(Path(settings).read_text())}).encode()
    if "pid" in orders:
        files["pid.txt"] = str(os.getpid()).encode()
    for file, content in files.items():
        Path(outputs, file).parent.mkdir(parents=True, exist_ok=True)
        Path(outputs, file).write_bytes(content)
    for file, target in orders.get("link", {}).items():
        Path(outputs, file).symlink_to(target)
    if "report" in orders:
        text = orders["report"]
        Path(report).write_text(text if isinstance(text, str) else json.dumps(text))
    if "read" in orders:
        Path(orders["read"]).read_text()
    if "crash" in orders:
        os.kill(os.getpid(), signal.SIGSEGV)
    time.sleep(orders.get("sleep", 0))
    print("some noise", end="")


def work(*arguments):
    (scan if sys.argv[1] == "scan" else obey)(*arguments)


if os.environ.get("DATABUILD_PERSISTENT"):
    for line in sys.stdin:
        job = json.loads(line)
        os.chdir(job["folder"])
        work(*job["arguments"])
        print(job["done"], 0, flush=True)
else:
    work(*sys.argv[2:])
