"""`serve` and `playtest host` over TLS, and their clients, on loopback."""
import base64
import hashlib
import http.client
import random
import shutil
import socket
import ssl
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from certified import DENIED, INVALID, TOKEN, Certified, recipe
from programs import BIN
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

BEARER = {"Authorization": f"Bearer {TOKEN}"}


def port_of(url):
    return int(url.rsplit(":", 1)[1])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


class Served(Certified):
    def ask(self, url, path, headers=BEARER, body=None):
        connection = http.client.HTTPSConnection(
            "127.0.0.1", port_of(url), context=ssl.create_default_context(cafile=self.ca))
        self.addCleanup(connection.close)
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse()

    def host(self, *words):
        return self.listen("playtest", "host", "winter", "--carry", "client=bin", "--group",
                           f"127.255.255.255:{free_port()}", *words)


class Server(Served):
    def test_gives_assets_and_ranges_to_many_at_once(self):
        large = random.Random(1).randbytes(3 << 20)
        self.add({"large.dat": large})
        url = self.listen("serve", *self.tls("good"))
        self.assertRegex(url, r"^https://127\.0\.0\.1:")
        curl = self.finish("curl", "-sS", "--noproxy", "*", "--cacert", self.ca, "--oauth2-bearer",
                           TOKEN, url + "/assets/note.txt")
        self.assertEqual(curl.stdout, "first", curl.stderr)
        with ThreadPoolExecutor(8) as pool:
            for got in pool.map(lambda _: self.ask(url, "/assets/large.dat").read(), range(8)):
                self.assertTrue(got == large)
        part = self.ask(url, "/assets/large.dat", BEARER | {"Range": "bytes=70000-70009"})
        self.assertEqual(part.read(), large[70000:70010])
        self.assertEqual(self.ask(url, "/status", {}).status, 401)

    def test_refuses_to_start_with_what_no_client_could_accept(self):
        self.openssl("pkey", "-in", "good.key", "-aes128", "-passout", "pass:abcd",
                     "-out", "locked")
        self.openssl("genpkey", "-algorithm", "ed25519", "-out", "other-kind")
        for certificate, key, said in (
                ("expired.pem", "expired.key", "the certificate has expired"),
                ("good.pem", "foreign.key", "this is not the key of"),
                ("good.pem", "other-kind", "this is not the key of"),
                ("good.pem", "locked", "needs a passphrase"),
                ("good.pem", "good.pem", "holds no private key"),
                ("good.key", "good.key", "holds no certificate"),
                ("absent", "good.key", "absent")):
            done = self.finish(BIN / "databuild", "serve", "--listen", "127.0.0.1:0", "--tls-cert",
                               self.keys / certificate, "--tls-key", self.keys / key)
            self.assert_says(done, 2, "error[bad-certificate]", said)
        for flags in (self.tls("good")[:2], ("--tls-cert", "", "--tls-key", "")):
            self.assertIn("go together", self.refused("playtest", "host", *flags))

    def test_its_cookie_and_its_own_origin_are_only_for_tls(self):
        url = self.listen("serve", *self.tls("good"))
        cookie = self.ask(url, f"/?token={TOKEN}", {}).headers["Set-Cookie"].split("; ")
        self.assertIn("Secure", cookie)
        for scheme, status in (("https", 200), ("http", 403)):
            reply = self.ask(url, "/assertions", {"Cookie": cookie[0], "Host": "studio.test",
                                                  "Origin": f"{scheme}://studio.test"})
            self.assertEqual(reply.status, status)

    def answer_to_a_body(self, url, head):
        """Sends a POST's body, which reads as a request, only once the POST has been refused."""
        body = b"GET /assets/note.txt HTTP/1.1\r\nHost: localhost\r\n\r\n"
        link = self.stack.enter_context(socket.create_connection(("127.0.0.1", port_of(url))))
        if url.startswith("https:"):
            link = self.stack.enter_context(ssl.create_default_context(cafile=self.ca).wrap_socket(
                link, server_hostname="localhost"))
        link.sendall(f"POST {head}\r\nHost: localhost\r\nOrigin: http://else.test\r\n"
                     f"Content-Length: {len(body)}\r\n\r\n".encode())
        refusal = http.client.HTTPResponse(link)
        refusal.begin()
        refusal.read()
        try:
            link.sendall(body)
            return refusal.status, link.recv(15)
        except (ConnectionError, ssl.SSLError):
            return refusal.status, b""

    def test_a_refused_posts_body_is_not_taken_for_a_request(self):
        for flags in ((), self.tls("good")):
            url = self.listen("serve", *flags, DATABUILD_SERVE_TOKEN="")
            for head, status in (("/build HTTP/1.1", 403), (f"/{'a' * 9000} HTTP/1.1", 414),
                                 ("/build HTTP/1.1\r\nRange: bytes=9-1", 416)):
                with self.subTest(status=status, url=url):
                    self.assertEqual(self.answer_to_a_body(url, head), (status, b""))

    def test_a_build_beside_it_asks_it_whatever_name_its_certificate_has(self):
        self.add({"quiet/other.txt": "other"})
        self.listen("serve", *self.tls("misnamed"))
        self.must("--compile", "all")

        def folders_listed(*flags):
            # A leak check cannot run under a tracer.
            return self.finish("strace", "-f", "-e", "trace=openat", BIN / "databuild", "--compile",
                               "all", *flags, LSAN_OPTIONS="detect_leaks=0").stderr

        self.assertIn("assets/quiet", folders_listed("--no-server"))
        # A busy machine may miss the moment that a build waits for the answer.
        self.assertTrue(any("assets/quiet" not in folders_listed() for _ in range(30)))

    def test_works_behind_the_manuals_proxy(self):
        inner, port = self.listen("serve"), free_port()
        paths = "".join(f"{kind}_temp_path {self.top}/{kind};"
                        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.top / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {self.top}/pid; events {{}} http {{"
            f"access_log off; {paths} server {{ listen 127.0.0.1:{port} ssl;"
            f"ssl_certificate {self.keys}/good.pem; ssl_certificate_key {self.keys}/good.key;"
            + recipe("nginx", "location").replace("http://127.0.0.1:8982", inner) + "}}")
        nginx = self.spawn("/usr/sbin/nginx", "-e", "stderr", "-c", self.top / "nginx.conf")
        while nginx.poll() is None and not (self.top / "pid").exists():
            time.sleep(0.01)
        url = f"https://127.0.0.1:{port}"
        self.assertEqual(self.play(url, f"ca_file={self.ca}").stdout, "first\n")
        cookie = self.ask(url, f"/?token={TOKEN}", {}).headers["Set-Cookie"].split("; ")
        self.assertIn("Secure", cookie)
        self.assertEqual(self.ask(url, "/assertions", {"Cookie": cookie[0], "Origin": url}).status,
                         200)


class Clients(Served):
    def test_a_game_reloads_and_outlasts_its_server(self):
        url = self.listen("serve", *self.tls("good"))
        game = self.spawn(BIN / "trusting_game", url, "note.txt", f"ca_file={self.ca}", "reloads=2")

        def save(text):
            (self.top / "saved").write_text(text)
            (self.top / "saved").replace(self.assets / "note.txt")

        self.assertEqual(game.stdout.readline(), "first\n")
        save("second")
        self.assertEqual(game.stdout.readline(), "second\n")
        self.server.kill()
        self.server.wait()
        save("third")
        self.listen("serve", *self.tls("good"), at=url.removeprefix("https://"))
        self.assertEqual(game.stdout.readline(), "third\n")
        self.assertEqual(game.wait(), 0)

    def test_join_downloads_and_a_game_of_the_released_api_plays(self):
        url = self.host(*self.tls("good"))
        self.assert_says(self.join(url + "/", "--ca", self.ca, "--with", "client"), 0)
        self.assertEqual((self.top / "client/game").read_text(), "the game")
        self.assert_says(self.join(url, DATABUILD_SERVE_CA=self.ca), 0)
        self.assertEqual(self.play(url, DATABUILD_SERVE_CA=self.ca).stdout, "first\n")
        # A game that gives its own trust is not overruled by its player's variables.
        self.assert_says(self.play(url, "insecure=0", DATABUILD_SERVE_CA=self.ca), DENIED)

    def test_a_bad_certificate_is_explained_and_gets_no_token(self):
        for certificate, ca, said in (
                ("expired", self.ca, "has expired"),
                ("misnamed", self.ca, "is for another name"),
                ("foreign", self.ca, "is not from the authority that was named"),
                ("good", "", "is from no authority that this machine trusts"),
                ("good", str(self.keys / "good.key"), "holds no certificate"),
                ("good", str(self.keys / "absent"), "absent")):
            with self.subTest(said):
                port, requests = self.web_server(certificate)
                url = f"https://127.0.0.1:{port}"
                self.assert_says(self.join(url, "--insecure", DATABUILD_SERVE_CA=ca), 2,
                                 "error[bad-certificate]", said)
                self.assert_says(self.play(url, f"ca_file={ca}", "insecure=1"), DENIED,
                                 "error[bad-certificate]", said)
                self.assertEqual(requests, [])

    def test_the_wrong_scheme_for_a_port_is_explained(self):
        url = self.host(*self.tls("good")).replace("https:", "http:")
        self.assert_says(self.join(url), 2, "error[bad-address]", "with https://")
        self.assert_says(self.play(url), INVALID, "error[bad-address]", "with https://")
        url = f"https://127.0.0.1:{self.web_server()[0]}"
        self.assert_says(self.join(url), 2, "error[bad-address]", "does not start with TLS")
        self.assert_says(self.play(url), INVALID, "error[bad-address]", "does not start with TLS")
        # Debian 13's httplib gives a handshake no answer, and then the fix names the cause.
        url = self.host().replace("http:", "https:")
        for done in (self.join(url), self.play(url)):
            self.assertNotEqual(done.returncode, 0)
            self.assertIn("does not start with TLS", done.stdout + done.stderr)


class Page(Served):
    def test_chromium_signs_in_and_follows_a_save(self):
        url = self.listen("serve", *self.tls("good"))
        key = subprocess.check_output(["openssl", "pkey", "-in", self.keys / "good.key", "-pubout",
                                       "-outform", "DER"])
        options = webdriver.ChromeOptions()
        for flag in ("--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                     "--disable-background-networking", "--disable-component-update",
                     "--no-proxy-server",
                     "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                     "--ignore-certificate-errors-spki-list="
                     + base64.b64encode(hashlib.sha256(key).digest()).decode()):
            options.add_argument(flag)
        browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.addCleanup(browser.quit)

        def wait_for(text):
            WebDriverWait(browser, 120, 0.05).until(lambda _: text in browser.page_source)

        browser.get(f"{url}/?token={TOKEN}#build")
        self.assertEqual([cookie["secure"] for cookie in browser.get_cookies()], [True])
        posted = browser.execute_async_script("""
            fetch("/build", {method: "POST", headers: {"Content-Type": "application/json"},
                             body: '{"assets": ["note.txt"]}'})
              .then(r => arguments[0](r.status))""")
        self.assertEqual(posted, 200)
        self.add({"note.txt.meta": "misspelt = 1"})
        wait_for("misspelt")
        self.assertNotIn(TOKEN, browser.current_url)


if __name__ == "__main__":
    unittest.main()
