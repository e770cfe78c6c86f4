"""A project, its server, and headless Chromium on its page."""
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from page_browser import Browser
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

CHECKOUT = Path(__file__).resolve().parents[2]
DATABUILD = os.environ.get("DATABUILD", str(CHECKOUT / "build/bin/databuild"))
# Every test runs twice: in a plain folder, and with this, in a workspace of a repository.
IN_WORKSPACE = os.environ.get("PAGE_PLACE") == "Workspace"
MARKUP = "<img src=x onerror=alert(1)> & #?%"
MARKUP_ITEM = f"items/{MARKUP}.item.json"
# No name with markup in it can exist on Windows.
WAIVER = '[[rule]]\nmatch = "items/*onerror*"\nwaive = ["windows-name", "matches-nothing"]\n'
HEART = "textures/heart.png"
CHEST = "items/chest.item.json"
SWORD = "items/sword.item.json"
SWORD_TEXT = """{
  // Sharp.
  "name": "Sword",
  "power": 3,
  "serial": 18446744073709551615,
  "rare": false,
  "icon": "/textures/heart.png",
  "tags": ["steel"]
}
"""
# Asking the driver for each of hundreds of buttons would take longer than a test waits.
MENTIONING = """
  const plain = text => text.replace(/\\s/g, "").toLowerCase();
  return [...document.querySelectorAll(arguments[0])].filter(
    one => plain(one.innerText + one.textContent + one.title).includes(plain(arguments[1])));"""
FILES = {
    "schemas/game.ddl": """
        class Gear {
          string name; @range(0, 99) int32 power; uint64 serial; bool rare; float32 reach;
          ref<Texture> icon; array<string> tags; array<ref<Item>> holds;
        }
        asset Item = 0x100 { Gear; }""",
    f"assets/{SWORD}": SWORD_TEXT,
    f"assets/{MARKUP_ITEM}": json.dumps({"name": MARKUP, "icon": "/textures/heart.png"}),
    "assets/items/chest.item.json": '{"holds": ["sword.item.json"]}',
    "assets/loot.package.json": '{"roots": ["/items/chest.item.json"], "ships": "2020-01-02"}',
    "assets/world.package.json": '{"roots": ["/models/**", "/materials/**", "/sounds/**"]}',
}


class PageTest(unittest.TestCase):
    """Each test also fails on a script error, or on a request to another origin."""

    needs_webgl = False

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser(cls.needs_webgl)
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.project = self.scratch / "game"
        shutil.copytree(CHECKOUT / "examples/demo", self.project,
                        ignore=shutil.ignore_patterns(".databuild*"))
        for path, text in FILES.items():
            self.write(path, text)
        with (self.project / "databuild.toml").open("a") as settings:
            settings.write(WAIVER)
        if IN_WORKSPACE:
            self.import_into_repository()

    def import_into_repository(self):
        # Bound and not listening, it keeps the port for the repository.
        port = self.enterContext(socket.socket())
        port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        port.bind(("127.0.0.1", 0))
        address = "%s:%d" % port.getsockname()
        self.start("repo", "serve", "--listen", address, "--store", self.scratch / "store")

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(port.getsockname()) == 0
        self.until(listens)
        self.repository = f"grpc://{address}"
        self.databuild("repo", "import", self.repository)

    def tearDown(self):
        self.assertEqual(self.all("main img, main script"), [])
        self.browser.get("about:blank")
        events = [json.loads(entry["message"])["message"]
                  for entry in self.browser.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]
        own = (self.url + "/", "data:", "about:")
        self.assertEqual([url for url in urls if not url.startswith(own)], [])
        self.assertEqual([entry for entry in self.browser.get_log("browser")
                          if entry["level"] == "SEVERE" and entry["source"] != "network"], [])

    def write(self, path, text):
        (self.project / path).parent.mkdir(parents=True, exist_ok=True)
        (self.project / path).write_text(text)

    def source(self, path=SWORD):
        return (self.project / "assets" / path).read_text()

    def databuild(self, *arguments):
        done = subprocess.run([DATABUILD, "-C", self.project, *arguments], capture_output=True,
                              text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def build(self):
        self.databuild("--sourcepull", "--compile", "all")

    def start(self, *arguments):
        process = subprocess.Popen([DATABUILD, "-C", self.project, *arguments], text=True,
                                   stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.enterContext(process)
        self.addCleanup(process.terminate)
        return process

    def serve(self, *flags):
        server = self.start("serve", "--listen", "127.0.0.1:0", "--json", *flags)
        text = ""
        while not text.rstrip().endswith("}"):
            line = server.stdout.readline()
            self.assertTrue(line, "the server did not start")
            text += line
        self.url = json.loads(text)["url"]
        return server

    def call(self, route, body=None, **query):
        request = urllib.request.Request(
            f"{self.url}{route}?{urllib.parse.urlencode(query)}",
            None if body is None else json.dumps(body).encode(),
            {"Content-Type": "application/json"})
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as got:
                return json.load(got)
        except urllib.error.HTTPError as refusal:
            with refusal:
                return json.load(refusal)

    def open(self, view, **query):
        self.browser.get(f"{self.url}/#{view}?{urllib.parse.urlencode(query)}")

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def until(self, condition):
        """The page may be drawn again at any moment, so a lost element is tried again."""
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            try:
                if result := condition():
                    return result
            except (WebDriverException, IndexError):
                pass
            time.sleep(0.05)
        self.fail("it never came true, and the page shows:\n" + self.all("body")[0].text)

    def see(self, text, selector="main"):
        self.until(lambda: any(text in element.text for element in self.all(selector)))

    def panel(self, title):
        return self.until(lambda: [text for text in (found.text for found in self.all(".panel"))
                                   if text.startswith(title.upper()) and "Loading" not in text][0])

    def click(self, text, selector="a, button"):
        """Near its top, as a tile's middle lies under those inside it."""
        def attempt():
            found = [element for element in self.browser.execute_script(MENTIONING, selector, text)
                     if text in (element.text, element.get_attribute("title").split("\n")[0])][0]
            webdriver.ActionChains(self.browser, duration=0).move_to_element_with_offset(
                found, 0, min(0, 8 - found.size["height"] // 2)).click().perform()
            return True
        self.until(attempt)

    def tiles(self):
        return {title.split("\n")[0] for title in self.browser.execute_script(
            "return [...document.querySelectorAll('.tile')].map(tile => tile.title)")}

    def pixel(self, x, y):
        return self.browser.execute_script(
            "return [...document.querySelector('canvas').getContext('2d')"
            f".getImageData({x}, {y}, 1, 1).data]")

    def has_focus(self, name):
        self.until(lambda: self.browser.switch_to.active_element == self.field(name))

    def field(self, name):
        return self.all(f':is(input, textarea)[aria-label="{name}"]')[0]

    def type(self, name, text):
        self.until(lambda: self.field(name).send_keys(
            Keys.CONTROL, "a", Keys.NULL, text, Keys.ENTER) is None)

    def shows(self, name, value):
        self.until(lambda: self.field(name).get_attribute("value") == value)
