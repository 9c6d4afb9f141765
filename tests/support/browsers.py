"""Real browsers, driven through their own drivers."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

_QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-sync")


def _programs(*names):
    found = [shutil.which(name) or shutil.which(f"{name}-esr") for name in names]
    return found if all(found) else pytest.skip(f"it takes {' and '.join(names)}")


@contextmanager
def browser(name, downloads):
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location, driver = _programs("firefox", "geckodriver")
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
        start, service = webdriver.Firefox, webdriver.FirefoxService(driver)
    else:
        options = webdriver.ChromeOptions()
        options.binary_location, driver = _programs("chromium", "chromedriver")
        for flag in (*_QUIET, *(["--no-sandbox"] if os.geteuid() == 0 else [])):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        start, service = webdriver.Chrome, webdriver.ChromeService(driver)
    options.add_argument("--headless")
    with start(options=options, service=service) as session:
        yield Page(session)


class Page:
    def __init__(self, session):
        self.session, self.run = session, session.execute_script

    def open(self, path, address="", width=None):
        """A window cannot be as narrow as a phone, so a given width is a frame's."""
        self.session.get("about:blank")
        self.session.set_window_size(1400, 1000)
        if width:
            frame = (
                f'<iframe src="{path.name}{address}" width="{width}" height="800" frameborder="0">'
            )
            (path := path.with_name("frame.html")).write_text(frame)
        self.session.get(path.as_uri() + ("" if width else address))
        if width:
            self.session.switch_to.frame(0)
        self.wait()

    def wait(self, condition=None):
        ready = condition or (lambda: self.run("return document.body?.dataset.ready"))
        WebDriverWait(self.session, 30, 0.05).until(lambda _: ready())

    def find(self, selector):
        return self.session.find_element("css selector", selector)

    def click(self, selector):
        self.run("arguments[0].click()", self.find(selector))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.textContent)"
        return self.run(script, selector)

    def column(self, section, number):
        return self.texts(f"#{section} tbody td:nth-child({number})")
