"""What can be made to fail under a repository: a link, and PostgreSQL."""
import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from watched import eventually, port_of


class Relay:
    """A link to a server on loopback. `see(passage, upwards, data)` comes before data is passed."""

    class Passage:
        def __init__(self):
            self.sizes = {True: 0, False: 0}
            # Each way passes nothing more, and does not close.
            self.blocked = set()

    def __init__(self, stack, url, see=lambda passage, upwards, data: None):
        self.target, self.see = port_of(url), see
        self.passages = []
        self.parted_until = 0.0
        self.listener = socket.socket()
        # Or the relay would take a whole upload at once.
        self.listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16384)
        self.listener.bind(("127.0.0.1", 0))
        self.listener.listen()
        self.sockets = [self.listener]
        self.url = url.replace(f":{self.target}", f":{self.listener.getsockname()[1]}")
        threading.Thread(target=self.accept, daemon=True).start()
        stack.callback(self.close)

    def part(self, seconds):
        """Every connection so far, and any that is made in that time, is silent for good."""
        self.parted_until = time.monotonic() + seconds
        for passage in self.passages:
            passage.blocked = {True, False}

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                self.sockets.append(client)
                if time.monotonic() < self.parted_until:
                    continue
                server = socket.create_connection(("127.0.0.1", self.target))
                self.sockets.append(server)
                self.passages.append(passage := self.Passage())
                for way in ((client, server, True), (server, client, False)):
                    way[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.pump, args=(passage, *way), daemon=True).start()

    def pump(self, passage, source, sink, upwards):
        with contextlib.suppress(OSError):
            while data := source.recv(16384):
                passage.sizes[upwards] += len(data)
                self.see(passage, upwards, data)
                if upwards in passage.blocked:
                    return
                sink.sendall(data)
        with contextlib.suppress(OSError):
            if upwards not in passage.blocked:
                sink.shutdown(socket.SHUT_WR)

    def close(self):
        for each in self.sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()


class Postgres:
    """A new cluster, whose superuser is `test`."""

    def __init__(self, stack):
        self.programs = max(Path("/usr/lib/postgresql").iterdir()) / "bin"
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        user = []
        # It refuses to run as root. Python's `user=` would fork, which gRPC's threads can hold up.
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody", "nogroup")
            user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        subprocess.run([*user, self.programs / "initdb", "-D", "data", "-U", "test", "--auth",
                        "trust", "--no-sync", "--no-locale"], cwd=folder, check=True,
                       capture_output=True)
        # Bound and not listening, which keeps the port for it.
        reserved = stack.enter_context(socket.socket())
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        self.port = reserved.getsockname()[1]
        self.process = stack.enter_context(subprocess.Popen(
            [*user, self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p",
             str(self.port), "-k", "", "-c", "fsync=off", "-c", "shared_buffers=16MB"], cwd=folder,
            stderr=subprocess.DEVNULL))
        stack.callback(self.process.send_signal, signal.SIGQUIT)
        eventually(lambda: subprocess.run(self.psql("SELECT"), capture_output=True).returncode == 0)

    def url(self, database, user="test"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def psql(self, *statements, database="postgres"):
        return [self.programs / "psql", "-XAt", self.url(database),
                *(f"--command={statement}" for statement in statements)]

    def run(self, *statements, **options):
        return subprocess.check_output(self.psql(*statements, **options), text=True).strip()

    def create(self, name):
        self.run(f"CREATE DATABASE {name}")
        return self.url(name)

    @contextlib.contextmanager
    def frozen(self):
        """Its machine still accepts connections, and answers TCP's keepalives."""
        first = self.process.pid
        os.kill(first, signal.SIGSTOP)
        children = Path(f"/proc/{first}/task/{first}/children").read_text().split()
        try:
            for child in children:
                os.kill(int(child), signal.SIGSTOP)
            yield
        finally:
            for process in (*map(int, children), first):
                os.kill(process, signal.SIGCONT)
