"""Opens the pages that main.rs leaves, in headless Chromium, and saves screenshots beside them.

Usage: browser.py PAGES_FOLDER
"""

import json
import sys
import time
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

PAGES = Path(sys.argv.pop(1)).resolve()


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        # Chromium's sandbox does not start as root. No name resolves, so the browser stays offline.
        for argument in ["--headless=new", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"]:
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        cls.browser = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def open(self, name, theme="light", width=1200, height=900, scripts=True):
        page = PAGES / f"{name}.html"
        self.assertTrue(page.exists(), page)
        emulate = lambda what, **how: self.browser.execute_cdp_cmd(f"Emulation.{what}", how)
        emulate("setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])
        emulate("setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        emulate("setScriptExecutionDisabled", value=not scripts)
        self.browser.get(page.as_uri())

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [], "script errors or breaches of the policy")

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map(it => {expression})"
        return self.browser.execute_script(script, selector)

    def column(self, section, number):
        return self.each(f"#{section} td:nth-child({number})", "it.textContent")

    def sort(self, section, number):
        self.one(f"#{section} th:nth-child({number}) button").send_keys(Keys.ENTER)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def requests(self):
        events = (json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance"))
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]

    def test_every_page_loads_only_itself_and_fits_a_phone(self):
        self.open("sample")
        for page in sorted(PAGES.glob("*.html")):
            with self.subTest(page.stem):
                self.requests()
                self.open(page.stem, width=400)
                self.assertEqual(self.requests(), [page.as_uri()])
                self.assertEqual(self.each("html", "it.scrollWidth - it.clientWidth"), [0])

    def test_the_policy_stops_an_image_and_a_script(self):
        self.open("sample")
        breached = self.browser.execute_async_script("""
            const [done] = arguments, breached = [];
            addEventListener("securitypolicyviolation", (event) => {
                if (breached.push(event.effectiveDirective) === 2) done(breached.sort());
            });
            new Image().src = "absent.png";
            document.body.append(Object.assign(document.createElement("script"), { text: "0" }));""")
        self.assertEqual(breached, ["img-src", "script-src-elem"])
        self.assertTrue(self.browser.get_log("browser"))

    def test_hostile_names_stay_text_when_the_script_redraws_them(self):
        shape = lambda: self.each("*", "it.tagName + it.getAttributeNames().filter(name => name !== 'aria-sort')")
        self.open("harmless")
        harmless = shape()
        pages = sorted(PAGES.glob("hostile-*.html"))
        self.assertTrue(pages)
        for page in pages:
            with self.subTest(page.stem):
                self.open(page.stem, scripts=False)
                name = self.column("types", 1)[0]
                self.open(page.stem)
                self.sort("types", 2)
                self.assertIn("zq", name)
                self.assertEqual(set(self.column("types", 1)), {name})
                self.assertEqual(self.each("title", "it.textContent")[0], f"{name} - clrdump report")
                self.assertTrue(shape() == harmless, "an element or attribute differs")

    def test_tables_sort_by_value_in_both_directions(self):
        self.open("sample")
        for section, number, base in [("types", 2, 10), ("threads", 1, 10), ("locks", 6, 10), ("headers", 1, 16)]:
            for _ in range(2):
                self.sort(section, number)
                values = [int(cell.replace(",", ""), base) for cell in self.column(section, number)]
                descending = self.one(f"#{section} [aria-sort]").get_attribute("aria-sort") == "descending"
                self.assertEqual(values, sorted(values, reverse=descending))
                self.assertEqual(len(values), 15)
            self.assertEqual(descending, base == 16)

    def test_the_keyboard_reaches_a_table_filters_it_and_shows_more(self):
        self.open("sample")
        for _ in self.each("nav a", "0"):
            self.press(Keys.TAB)
            if self.browser.switch_to.active_element.text == "Threads":
                break
        self.press(Keys.ENTER, Keys.TAB, "TRIANGLE")
        self.assertEqual(self.column("threads", 3), [f"triangle-{letter}-owner" for letter in "abc"])
        self.assertEqual(self.one("#threads [role=status]").text, "3 of 3 matching shown")
        self.one("#types .more").send_keys(Keys.SPACE)
        self.assertEqual(len(self.column("types", 1)), 215)
        self.assertEqual(self.each(":focus", "it.sectionRowIndex"), [15])

    def test_a_tile_has_its_types_share_of_the_area_and_leads_to_its_row(self):
        self.open("sample")
        name, share = self.column("types", 1)[0], float(self.column("types", 4)[0].rstrip("%"))
        tile = self.one(".treemap [data-type] rect")
        area = lambda element: element.rect["width"] * element.rect["height"]
        self.assertAlmostEqual(100 * area(tile) / area(self.one(".treemap")), share, delta=1)
        tile.click()
        self.assertEqual(self.one("#types input").get_property("value"), name)
        self.assertTrue(all(name in cell for cell in self.column("types", 1)))

    def test_without_scripts_the_first_rows_and_the_pictures_show(self):
        self.open("sample", scripts=False)
        self.assertEqual(len(self.column("types", 1)), 15)
        self.assertTrue(self.one(".deadlock svg").is_displayed() and self.one(".treemap").is_displayed())
        self.assertFalse(self.one("#types input").is_displayed())

    def test_problems_are_on_the_first_screen(self):
        for name in ["partial", "no-heap"]:
            self.open(name)
            problem = self.one("#partial-result li")
            self.assertTrue(problem.is_displayed())
            self.assertLess(problem.rect["y"], 300)

    def test_a_large_page_opens_sorts_and_filters_quickly(self):
        start = time.monotonic()
        self.open("large")
        opened = time.monotonic()
        self.sort("types", 2)
        self.assertEqual(self.column("types", 1)[0], "Shop.Type49999")
        self.one("#types input").send_keys("e31415")
        self.assertEqual(self.column("types", 1), ["Shop.Type31415"])
        used = time.monotonic()
        print(f"opened in {opened - start:.2f} s, sorted and filtered in {used - opened:.2f} s", file=sys.stderr)
        self.assertLess(used - start, 10)
        self.assertEqual(self.one("#headers .cut").text, "4,990,000 more headers are left out.")

    def test_the_page_follows_the_theme(self):
        for theme in ["light", "dark"]:
            for name in ["sample", "every-part", "no-heap"]:
                self.open(name, theme, height=4000)
                self.browser.save_screenshot(str(PAGES / f"{name}-{theme}.png"))
                [red] = self.each("body", r"+getComputedStyle(it).backgroundColor.match(/\d+/)[0]")
                self.assertEqual(red < 128, theme == "dark")


unittest.main()
