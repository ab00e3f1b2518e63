"""Real browsers, Caddy and axe-core, none of which can reach anything but this machine."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
from conftest import REPOSITORY, unavailable
from playwright.sync_api import Error, sync_playwright

PHONE = {"viewport": {"width": 360, "height": 740}, "ignore_https_errors": True}

_CHROMIUM = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_FIREFOX = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    # Fewer processes, which are most of its cost.
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
_ON_LOOPBACK = """{{
    admin off
    default_bind 127.0.0.1
    auto_https disable_redirects
    local_certs
    skip_install_trust
    ocsp_stapling off
    storage file_system "{folder}"
"""


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or unavailable(f"{names[0]} is not installed")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
        try:
            launched = playwright.chromium.launch(executable_path=path, args=_CHROMIUM)
        except Error as error:
            unavailable(f"Chromium could not be started: {error}")
        with closing(launched):
            yield launched


class ChromiumTab:
    """What a test can do in either browser. `submit`, `goto` and the like wait for the page."""

    def __init__(self, browser):
        self.page = page = browser.new_page(**PHONE)
        self.goto, self.reload, self.go_back = page.goto, page.reload, page.go_back
        self.evaluate, self.cookies = page.evaluate, page.context.cookies

    def click(self, selector, across=0.5):
        """`across` is how far from the element's left edge."""
        element = self.page.locator(selector).first
        box = element.bounding_box()
        element.click(position={"x": across * box["width"], "y": box["height"] / 2})

    def type(self, selector, text):
        self.page.fill(selector, text)

    def submit(self, selector="button"):
        with self.page.expect_navigation():
            self.page.click(selector)

    def screenshot(self):
        return self.page.screenshot(full_page=True)


class FirefoxTab:
    """Playwright needs a Firefox of its own making, so Mozilla's is driven by Mozilla's client."""

    def __init__(self, folder):
        try:
            from marionette_driver.marionette import Marionette
        except ImportError:
            unavailable("marionette-driver, of the [dev] extra, is not installed")
        path, log = program("firefox-esr", "firefox"), str(folder / "firefox.log")
        self._driver = driver = Marionette(
            bin=path, port=free_port(), headless=True, prefs=_FIREFOX, gecko_log=log
        )
        self.goto, self.reload, self.go_back = driver.navigate, driver.refresh, driver.go_back
        self.cookies, self.close = driver.get_cookies, driver.cleanup
        driver.start_session({"acceptInsecureCerts": True})
        driver.set_window_rect(**PHONE["viewport"])  # it goes no narrower than 500 pixels

    def evaluate(self, expression):
        return self._driver.execute_script(f"return {expression}", sandbox=None)

    def click(self, selector, across=0.5):
        element = self._driver.find_element("css selector", selector)
        self._driver.execute_script("arguments[0].scrollIntoView()", [element])
        mouse = self._driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        offset = round((across - 0.5) * element.rect["width"])
        mouse.pointer_move(offset, 0, origin=element).click().perform()

    def type(self, selector, text):
        element = self._driver.find_element("css selector", selector)
        element.clear()
        element.send_keys(text)

    def submit(self, selector="button"):
        from marionette_driver import Wait, errors

        self.evaluate("document.isOld = true")
        self._driver.find_element("css selector", selector).click()
        wait = Wait(self._driver, 60, 0.02, ignored_exceptions=errors.JavascriptException)
        wait.until(lambda _: self.evaluate("!document.isOld && document.readyState == 'complete'"))

    def screenshot(self):
        return self._driver.screenshot(format="binary")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def behind_caddy(site_port, folder):
    """The Caddyfile of the docs, with this machine's addresses and a certificate of its own."""
    docs = (REPOSITORY / "docs/site.md").read_text("utf-8")
    port, folder = free_port(), folder / "caddy"
    config = re.search(r"```caddyfile\n{\n(.*?)```", docs, re.DOTALL)[1]
    config = config.replace("127.0.0.1:8000", f"127.0.0.1:{site_port}")
    config = config.replace("study.example.org", f"127.0.0.1:{port}")
    folder.mkdir()
    (folder / "Caddyfile").write_text(_ON_LOOPBACK.format(folder=folder) + config)
    homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder))
    caddy = SimpleNamespace(port=port, url=f"https://127.0.0.1:{port}/", log="")
    caddy.root = folder / "pki/authorities/local/root.crt"
    words = [program("caddy"), "run"]
    with subprocess.Popen(
        words, cwd=folder, env=os.environ | homes, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            while "certificate obtained successfully" not in caddy.log:
                caddy.log += run.stderr.readline() or pytest.fail(caddy.log)
            yield caddy
        finally:
            run.kill()
            caddy.log += run.stderr.read()


def axe_faults(page):
    """Every rule of axe-core that the page breaks, with the places."""
    path = REPOSITORY / "node_modules/axe-core/axe.min.js"
    if not path.exists():
        unavailable("axe-core is not installed: run `npm install --no-save axe-core`")
    page.evaluate(f"() => {{ {path.read_text('utf-8')} }}")
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then(all => all.violations)")
    return {fault["id"]: [node["html"] for node in fault["nodes"]] for fault in found}
