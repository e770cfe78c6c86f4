"""Headless Chromium with WebGL, on a folder that a plain web server gives out."""
import base64
import io
import shutil
import tempfile
import threading
import unittest
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import numpy
from PIL import Image
from programs import CHECKOUT
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

# Each package, and the folder whose lock file pins it.
ENGINES = {"three": "databuild/serve/page/libraries", "@babylonjs": "tests/validators",
           "meshoptimizer": "tests/validators", "pixi.js": "tests/validators"}
RENDER = """const [engine, url, done] = arguments;
import(`/${engine}.js`).then((module) => module.render(url))
  .then(done, (error) => done({error: String(error)}));"""


class QuietFiles(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass


def pixels(png):
    return numpy.asarray(Image.open(io.BytesIO(png)).convert("RGBA"), float)


def difference(first, second):
    """The mean over the colour channels, out of 255, where either picture shows the model."""
    shown = (first[..., 3] > 0) | (second[..., 3] > 0)
    return numpy.abs(first - second)[shown][:, :3].mean()


class BrowserTest(unittest.TestCase):
    """`site` is served at `url`, and has the engines in its node_modules."""

    @classmethod
    def setUpClass(cls):
        cls.site = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        (cls.site / "node_modules").mkdir()
        for name, folder in ENGINES.items():
            (cls.site / "node_modules" / name).symlink_to(CHECKOUT / folder / "node_modules" / name)
        for name in ("render.html", "three.js", "babylon.js"):
            shutil.copy(Path(__file__).with_name(name), cls.site)
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=cls.site))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cls.addClassCleanup(server.server_close)
        cls.addClassCleanup(server.shutdown)
        cls.url = f"http://127.0.0.1:{server.server_port}"
        options = webdriver.ChromeOptions()
        for flag in ("--headless=new", "--no-sandbox", "--use-angle=swiftshader",
                     "--enable-unsafe-swiftshader", "--disable-dev-shm-usage",
                     "--disable-background-networking", "--disable-component-update",
                     "--no-proxy-server", "--window-size=640,480",
                     "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        cls.browser = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)
        cls.browser.set_script_timeout(300)
        cls.browser.get(f"{cls.url}/render.html")

    def assert_quiet_console(self):
        said = [entry["message"] for entry in self.browser.get_log("browser")]
        # Reading a picture back is what stalls.
        self.assertEqual([line for line in said if "GPU stall" not in line], [])

    def render(self, engine, path):
        url = "/" + quote(str(path.relative_to(self.site)))
        result = self.browser.execute_async_script(RENDER, engine, url)
        self.assertEqual(result["error"], 0, path)
        self.assert_quiet_console()
        picture = pixels(base64.b64decode(result["picture"].split(",")[1]))
        self.assertGreater((picture[..., 3] > 0).mean(), 0.01, f"{path} shows nothing")
        return picture
