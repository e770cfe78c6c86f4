"""Working the page's forms."""
import json

from page_fixture import PageTest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select


class FormTest(PageTest):
    def field(self, name):
        return self.all(f'.fields [aria-label="{name}"]')[0]

    def row(self, name):
        keys = json.dumps(name.split("."), separators=(",", ":"))
        return self.browser.find_element(
            By.XPATH, f"//*[@id='refusal:{keys}']/ancestor::*[@class='row']")

    def origin(self, name):
        return self.until(lambda: self.row(name).find_element(By.CLASS_NAME, "origin").text)

    def refuses(self, name, words):
        self.until(lambda: words in self.row(name).find_element(By.CLASS_NAME, "refusal").text)

    def act(self, action):
        """Marks the form as it was drawn, for `settle`."""
        def attempt():
            self.browser.execute_script("document.querySelector('.fields').dataset.old = ''")
            action()
            return True
        self.until(attempt)

    def settle(self):
        """Waits for the form to show the last edit."""
        self.until(lambda: self.all(".fields:not([data-old])"))

    def type(self, name, text):
        self.act(lambda: self.field(name).send_keys(
            Keys.CONTROL, "a", Keys.NULL, text, Keys.ENTER))

    def press(self, name):
        self.act(lambda: self.field(name).send_keys(Keys.SPACE))

    def choose(self, name, option):
        self.act(lambda: Select(self.field(name)).select_by_visible_text(option))

    def pick(self, name, words, wanted):
        """By keyboard alone."""
        def keys(*pressed):
            webdriver.ActionChains(self.browser).send_keys(*pressed).perform()
        self.press(name)
        self.until(lambda: self.browser.switch_to.active_element in self.all("#picker-search"))
        keys(words)
        self.until(lambda: self.all("#picker-list[aria-busy='false']"))
        titles = [option.get_attribute("title") for option in self.all('[role="option"]')]
        keys(Keys.ARROW_RIGHT * [title.endswith(wanted) for title in titles].index(True))
        self.see(wanted, '[role="option"][aria-selected="true"]')
        keys(Keys.ENTER)
