"""A studio's authority, a stranger's, what they sign, and a project whose programs use them."""
import http.server
import re
import ssl
import subprocess
import tempfile
import threading
from pathlib import Path

from programs import BIN, CHECKOUT, ENVIRONMENT
from studio import Studio

TOKEN = "the-teams-secret"
LOOPBACK = "DNS:localhost,IP:127.0.0.1"
NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc")
INVALID, DENIED = 1, 7  # Of databuild_status.


def recipe(language, start):
    """The block of docs/serve.md that starts so."""
    page = (CHECKOUT / "docs/serve.md").read_text()
    return re.search(rf"(?s)```{language}\n({re.escape(start)}.*?)```", page)[1]


class Certified(Studio):
    """Certificates are NAME.pem and NAME.key, in `self.keys`."""

    @classmethod
    def setUpClass(cls):
        cls.keys = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for name in ("studio", "stranger"):
            cls.openssl("req", "-x509", *NEW_KEY, "-subj", f"/CN={name}", "-keyout", f"{name}.key",
                        "-out", f"{name}.pem", "-addext", "keyUsage=keyCertSign")
        cls.sign("good", LOOPBACK)
        cls.sign("expired", LOOPBACK, days=0)
        cls.sign("misnamed", "DNS:other.test")
        cls.sign("foreign", LOOPBACK, authority="stranger")
        cls.ca = str(cls.keys / "studio.pem")

    @classmethod
    def openssl(cls, *words):
        subprocess.run(["openssl", *words], cwd=cls.keys, check=True, capture_output=True)

    @classmethod
    def sign(cls, name, names, authority="studio", days=2):
        cls.openssl("req", *NEW_KEY, "-subj", f"/CN={name}", "-addext", f"subjectAltName={names}",
                    "-keyout", f"{name}.key", "-out", "request")
        cls.openssl("x509", "-req", "-in", "request", "-copy_extensions", "copy", "-CA",
                    f"{authority}.pem", "-CAkey", f"{authority}.key", "-days", str(days),
                    "-out", f"{name}.pem")

    def setUp(self):
        super().setUp()
        self.add({"note.txt": "first"})
        self.add({"bin/game": "the game"}, self.game)

    def tls(self, name):
        return "--tls-cert", self.keys / f"{name}.pem", "--tls-key", self.keys / f"{name}.key"

    def context(self, name):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.keys / f"{name}.pem", self.keys / f"{name}.key")
        return context

    def spawn(self, *command, folder=None, **variables):
        """A process that has the team's token, and stops with the test."""
        process = self.stack.enter_context(subprocess.Popen(
            command, cwd=folder or self.game, text=True, stdout=subprocess.PIPE,
            env=ENVIRONMENT | {"DATABUILD_SERVE_TOKEN": TOKEN} | variables))
        self.stack.callback(process.terminate)
        return process

    def finish(self, *command, folder=None, **variables):
        return subprocess.run(command, cwd=folder or self.game, text=True, capture_output=True,
                              env=ENVIRONMENT | {"DATABUILD_SERVE_TOKEN": TOKEN} | variables,
                              timeout=600)

    def listen(self, *words, at="127.0.0.1:0", through=(), **variables):
        """The URL that a server prints. Its process is `self.server`."""
        self.server = self.spawn(*through, BIN / "databuild", *words, "--listen", at, **variables)
        return self.url_of(self.server)

    def url_of(self, server):
        return next(line.split()[-1] for line in server.stdout if line.startswith("Listening on"))

    def join(self, *words, **variables):
        return self.finish(BIN / "databuild", "playtest", "join", *words, folder=self.top,
                           **variables)

    def play(self, url, *words, **variables):
        return self.finish(BIN / "trusting_game", url, "note.txt", *words, **variables)

    def web_server(self, certificate=None, at="127.0.0.1", answer=lambda: 404):
        """Its port, and a list that gains each request's headers and body. `answer` gives the
        status, or None to hang up."""
        requests = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]
                                                                   or 0))))
                if status := answer():
                    self.send_response(status)
                    self.send_header("Content-Length", "0")
                    self.end_headers()

            do_POST = do_GET

            def log_message(self, *_):
                pass

        server = self.stack.enter_context(http.server.ThreadingHTTPServer((at, 0), Handler))
        server.handle_error = lambda *_: None
        if certificate:
            server.socket = self.context(certificate).wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.stack.callback(server.shutdown)
        return server.server_address[1], requests

    def assert_says(self, done, status, *texts):
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        for text in texts:
            self.assertIn(text, done.stdout + done.stderr)
