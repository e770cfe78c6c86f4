"""Headless Chromium, for a page that may be drawn again at any moment."""
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.command import Command
from selenium.webdriver.remote.webelement import WebElement

SEARCHES = (Command.FIND_ELEMENT, Command.FIND_ELEMENTS, Command.FIND_CHILD_ELEMENT,
            Command.FIND_CHILD_ELEMENTS)
MOST_REDRAWS = 5


def listed(found):
    return found if isinstance(found, list) else [found]


class Browser(webdriver.Chrome):
    """A command for an element that a redraw has replaced goes to the one in its place."""

    def __init__(self, webgl):
        options = webdriver.ChromeOptions()
        # WebGL on the processor slows every frame.
        graphics = (("--use-angle=swiftshader", "--enable-unsafe-swiftshader") if webgl
                    else ("--disable-gpu",))
        for flag in ("--headless=new", "--no-sandbox", *graphics, "--disable-dev-shm-usage",
                     "--disable-background-networking", "--disable-component-update",
                     "--no-proxy-server", "--window-size=1280,900",
                     "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.found_by = {}
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)

    def execute(self, command, params=None):
        for redraws in range(MOST_REDRAWS + 1):
            try:
                reply = super().execute(command, dict(params or {}))
                break
            except StaleElementReferenceException:
                if redraws == MOST_REDRAWS:
                    raise
                params = dict(params)
                if "id" in params:
                    params["id"] = self.successor(WebElement(self, params["id"])).id
                if "args" in params:
                    params["args"] = [self.successor(each) for each in params["args"]]
        if command in SEARCHES:
            for index, element in enumerate(listed(reply["value"])):
                self.found_by[element.id] = (command, params, index)
        return reply

    def successor(self, element):
        """The element itself when it has none."""
        if not isinstance(element, WebElement) or element.id not in self.found_by:
            return element
        command, params, index = self.found_by[element.id]
        found = listed(self.execute(command, params)["value"])
        return found[index] if index < len(found) else element
