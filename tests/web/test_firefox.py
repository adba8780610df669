"""The main paths in a real Firefox, driven through Mozilla's Marionette."""

import json
import shutil
import subprocess
import time

import pytest

from siamese_surf.web.access import entrance
from tests.web.conftest import TOKEN

marionette = pytest.importorskip("marionette_driver", reason="marionette-driver cannot be imported on this Python")
Keys = marionette.keys.Keys

TIMEOUT_SECONDS = 90
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.newtabpage.enabled": False,
    "browser.download.folderList": 2,
    "dom.ipc.processPrelaunch.enabled": False,
    "ui.prefersReducedMotion": 1,
}


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def until(self, condition):
        return marionette.Wait(self.driver, TIMEOUT_SECONDS, interval=0.2).until(lambda _: condition())

    def find(self, selector):
        """The first such element, once it is shown and the page is at rest."""
        script = """const found = document.querySelector(arguments[0]);
                    return document.querySelector("main[aria-busy=false]") && found?.checkVisibility() && found"""
        return self.until(lambda: self.driver.execute_script(script, [selector]))

    def click(self, selector):
        found = self.find(selector)
        self.driver.execute_script("arguments[0].scrollIntoView({ block: 'center' })", [found])
        found.click()

    def expect(self, selector, text):
        script = "return document.querySelector(arguments[0])?.textContent ?? ''"
        self.until(lambda: text in self.driver.execute_script(script, [selector]))

    def type(self, *keys):
        self.driver.actions.sequence("key", "keyboard").send_keys("".join(keys)).perform()


@pytest.fixture
def firefox(tmp_path):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable:
        pytest.skip("firefox is not on PATH")
    profile, port_file = tmp_path / "profile", tmp_path / "profile" / "MarionetteActivePort"
    profile.mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(tmp_path)}
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(one)[1:-1]});\n" for one in preferences.items()))
    command = [executable, "--headless", "--marionette", "--no-remote", "--profile", profile, "about:blank"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while not (port_file.exists() and port_file.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.2)
            driver = marionette.marionette.Marionette("127.0.0.1", int(port_file.read_text()))
            driver.start_session({"strictFileInteractability": False})
            yield Firefox(driver)
            driver.delete_session()
        finally:
            process.terminate()


def test_search_map_duplicates_and_labels(firefox, album, query_file, tmp_path):
    driver = firefox.driver
    shutil.copy(album.photos / "001.jpg", album.photos / "twin.jpg")
    album.update()
    driver.navigate(album.address + entrance(TOKEN))
    firefox.find("#examples li")
    driver.find_element("id", "file").send_keys(str(query_file))
    firefox.expect("#copies .name", "005.jpg")
    firefox.click("#look-alikes .wrong")
    firefox.click("#refine")
    firefox.find("#questions li")
    driver.refresh()
    firefox.find("#marks .wrong[aria-pressed=true]")
    firefox.click("#copies .picture")
    assert firefox.find("#stage .overlay").rect["width"] > 200
    driver.go_back()
    firefox.find("#copies .picture:focus")

    firefox.click("#copies a")
    assert firefox.find(".tile.cursor").value_of_css_property("outline-style") == "solid"
    firefox.type(Keys.ENTER)
    firefox.expect("#viewer[open] #viewer-name", "005.jpg")
    firefox.type(Keys.ESCAPE)
    firefox.until(lambda: driver.execute_script("return !history.state.viewed"))

    firefox.click("[data-view=duplicates]")
    firefox.click("#groups li + li .keep")
    firefox.expect("#progress-note", "1 of 1 reviewed")

    firefox.click("[data-view=labels]")
    for position, label in [(1, "one"), (9, "two")]:
        firefox.click(f"#tiles li:nth-child({position}) .picture")
        firefox.type(label, Keys.ENTER)
        firefox.expect("#classes", label)
        firefox.find("#tiles .picture:focus")
    firefox.click("#spread")
    firefox.click("#export")
    exported = tmp_path / "labels.csv"
    firefox.until(lambda: exported.exists() and len(exported.read_text().splitlines()) == 10)
