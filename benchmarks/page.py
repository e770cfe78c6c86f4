"""The web page in headless Chromium: its first view and a save's error, against a plain build."""
import argparse
import contextlib
import http.client
import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.generator import Project
from benchmarks.harness import Bench, BenchError, execute, positive
from benchmarks.reload import expect, running

Browser = Callable[[str, object], Any]
BROWSER_FLAGS = ["--headless=new", "--disable-gpu", "--disable-background-networking",
                 "--disable-component-update", "--no-proxy-server",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
# For the server to list the project, or to link after a save.
SETTLE_SECONDS = 2
WAIT_FOR = """
const [selector, present, done] = arguments;
const look = () => (!!document.querySelector(selector) === present ? done() : setTimeout(look, 2));
look();
"""


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--page-assets", type=positive, default=100_000, metavar="N",
                       help="the project's size (default 100000)")


@contextlib.contextmanager
def chromium(folder: Path) -> Iterator[Browser]:
    """Gives what sends a WebDriver command to a new session."""
    with running([shutil.which("chromedriver") or "chromedriver", "--port=0"], folder) as output:
        started = next(line for line in output if "started successfully" in line)
        driver = http.client.HTTPConnection("127.0.0.1", int(started.split()[-1].rstrip(".")))

        def send(path: str, body: object, method: str = "POST") -> Any:
            driver.request(method, path, json.dumps(body))
            reply = driver.getresponse()
            value = json.load(reply)["value"]
            if reply.status != 200:
                raise BenchError(value["message"])
            return value

        flags = BROWSER_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
        session = "/session/" + send("/session", {
            "capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}})["sessionId"]
        try:
            yield lambda command, body: send(f"{session}/{command}", body)
        finally:
            send(session, {}, "DELETE")


def time_page(bench: Bench, project: Path, browser: Browser) -> dict[str, float]:
    seconds = {}

    def measure(name: str, act: Callable[[], object], selector: str, present: bool = True) -> None:
        start = time.perf_counter()
        act()
        browser("execute/async", {"script": WAIT_FOR, "args": [selector, present]})
        seconds[name] = time.perf_counter() - start

    def show(name: str, view: str, selector: str) -> None:
        measure(name, lambda: browser("url", {"url": f"{url}/#{view}"}), selector)

    def break_and_mend(name: str, file: Path) -> None:
        sound = file.read_bytes()
        measure(f"The error of {name}", lambda: file.write_bytes(b"{"), ".diagnostic")
        time.sleep(SETTLE_SECONDS)
        measure(f"The mending of {name}", lambda: file.write_bytes(sound), ".diagnostic", False)
        time.sleep(SETTLE_SECONDS)

    items = sorted((project / "assets/items").glob("*/*.json"))
    for name, pause in (("as the server starts", 0), ("of a running server", SETTLE_SECONDS)):
        with running([bench.databuild, "serve", "--listen", "127.0.0.1:0"], project,
                     errors=subprocess.DEVNULL) as server:
            url = expect(server, "Listening")
            time.sleep(pause)
            show(f"The first view, {name}", "packages", ".tile")
            if pause:
                show("The first search", "search?q=item_0000012", "tbody a")
                show("A folder", "folders?path=textures/0000", ".card")
                show("The build's view", "build", ".figures")
                break_and_mend("one asset", items[-1])
                break_and_mend("the base with most heirs", items[0])
            browser("url", {"url": "about:blank"})
    item = items[-1]
    sound = item.read_bytes()
    item.write_bytes(b"{")
    start = time.perf_counter()
    if subprocess.run(bench.build_command(), cwd=project, capture_output=True).returncode != 1:
        raise BenchError("the broken save did not fail the build")
    seconds["One asset's error, from the command line"] = time.perf_counter() - start
    item.write_bytes(sound)
    execute(bench.build_command(), project)
    return seconds


def run(bench: Bench, args: argparse.Namespace) -> None:
    project = Project(bench.folder / "project", args.page_assets)
    project.write()
    execute(bench.build_command(), project.folder)
    with chromium(bench.folder) as browser:
        runs = [time_page(bench, project.folder, browser) for _ in range(bench.runs)]
    rows = {name: [each[name] for each in runs] for name in runs[0]}
    peer = statistics.median(list(rows.values())[-1])
    print("| Step | Median ms | Slowest ms | Times the command line |\n|---|---|---|---|")
    for name, seconds in rows.items():
        median = statistics.median(seconds)
        print(f"| {name} | {1000 * median:.0f} | {1000 * max(seconds):.0f} | {median / peer:.1f} |")
