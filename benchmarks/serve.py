"""A request to `serve` for a built asset, idle and beside what could delay it, against nginx."""
import argparse
import contextlib
import http.client
import socket
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.generator import Project, path_of
from benchmarks.harness import Bench, BenchError, execute, positive
from benchmarks.reload import expect, running

REQUESTS = 100
# It idles, so that the figures are of waiting and not of sharing a core.
SLOW_TYPE = """
[[command]]
type = "Slow"
id = 0x200
suffixes = ["slow"]
run = ["sh", "-c", 'touch {started}; sleep {seconds}; cp "$0" "$1"', "{{input}}", "{{output}}"]
check_inputs = false
"""
NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; keepalive_requests 1000000;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
  scgi_temp_path t;
  server {{ listen 127.0.0.1:{port}; root .; }}
}}
"""


def add_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--served-assets", type=positive, default=20_000, metavar="N",
                       help="the project's size (default 20000)")
    group.add_argument("--compile-seconds", type=positive, default=5, metavar="S",
                       help="how long the long compile takes (default 5)")


def wait_until(done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 300
    while not done():
        if time.monotonic() > deadline:
            raise BenchError("a server or a compile did not start")
        time.sleep(0.01)


def time_requests(port: int, wanted: dict[str, bytes]) -> list[float]:
    seconds = []
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for path, content in wanted.items():
            start = time.perf_counter()
            connection.request("GET", "/assets/" + path)
            body = connection.getresponse().read()
            seconds.append(time.perf_counter() - start)
            if body != content:
                raise BenchError(f"{path} came as {body[:200]!r}")
    return seconds


@contextlib.contextmanager
def nginx(folder: Path) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port: int = free.getsockname()[1]
    (folder / "nginx.conf").write_text(NGINX.format(port=port))
    with running(["/usr/sbin/nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"], folder):
        # It writes this once it listens.
        wait_until((folder / "nginx.pid").exists)
        yield port


@contextlib.contextmanager
def long_compile(project: Path, start: Callable[[bytes], object]) -> Iterator[None]:
    started = project.parent / "started"
    started.unlink(missing_ok=True)
    content = str(time.time()).encode()
    thread = threading.Thread(target=start, args=[content])
    thread.start()
    wait_until(started.exists)
    yield
    thread.join()


def time_server(bench: Bench, project: Path, wanted: dict[str, bytes]) -> dict[str, list[float]]:
    rows = {}
    with running([bench.databuild, "serve", "--listen", "127.0.0.1:0"], project) as server:
        port = int(expect(server, "Listening").rsplit(":", 1)[1])

        def by_server(content: bytes) -> None:
            (project / "assets/asked.slow").write_bytes(content)
            time_requests(port, {"asked.slow": content})

        def by_command_line(content: bytes) -> None:
            (project / "assets/unasked.slow").write_bytes(content)
            execute(bench.build_command(), project)

        time_requests(port, wanted)
        rows["Idle"] = time_requests(port, wanted)
        for name, start in (("Beside a long compile", by_server),
                            ("Beside a command-line build", by_command_line)):
            with long_compile(project, start):
                rows[name] = time_requests(port, wanted)
        link = project / "assets/link.png"
        link.symlink_to(path_of("texture", 0))
        time_requests(port, dict(list(wanted.items())[:10]))
        rows["Idle, with one symbolic link"] = time_requests(port, wanted)
        link.unlink()
    return rows


def run(bench: Bench, args: argparse.Namespace) -> None:
    project = Project(bench.folder / "project", args.served_assets)
    project.write()
    with (project.folder / "databuild.toml").open("a") as settings:
        settings.write(SLOW_TYPE.format(started=bench.folder / "started",
                                        seconds=args.compile_seconds))
    # Raw files, so that nginx can serve the same bytes from the same folder.
    wanted = {f"notes/{number}.txt": f"Note {number}\n".encode() * 40 for number in range(REQUESTS)}
    (project.folder / "assets/notes").mkdir()
    for path, content in wanted.items():
        (project.folder / "assets" / path).write_bytes(content)
    execute(bench.build_command(), project.folder)
    rows: dict[str, list[float]] = {}
    with nginx(project.folder) as port:
        for _ in range(bench.runs):
            found = time_server(bench, project.folder, wanted)
            for name, seconds in (found | {"nginx": time_requests(port, wanted)}).items():
                rows.setdefault(name, []).extend(seconds)
    idle, peer = statistics.median(rows["Idle"]), statistics.median(rows["nginx"])
    print("| Request | Median ms | Slowest ms | Times idle | Times nginx |\n|---|---|---|---|---|")
    for name, seconds in rows.items():
        median = statistics.median(seconds)
        print(f"| {name} | {1000 * median:.2f} | {1000 * max(seconds):.1f} | {median / idle:.2f} "
              f"| {median / peer:.1f} |")
