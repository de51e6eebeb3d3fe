"""`streetdiff app` in a process of its own, and its page in Chromium, handled as a user would."""

import json
import signal
import subprocess
import sys

import httpx
import psutil
from playwright.sync_api import expect

PATIENCE_MS = 60_000
_DROP = """([target, files]) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files)
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
_PIXEL_OF = """async ([lon, lat]) => {
    const { map } = await import("./map.js");
    const { x, y } = map.project([lat, lon]).subtract(map.getPixelBounds().min);
    const { left, top } = map.getContainer().getBoundingClientRect();
    return [left + x, top + y];
}"""

expect.set_options(timeout=PATIENCE_MS)


class App:
    def __init__(self, folder, *options):
        self.folder = folder
        command = [sys.executable, "-m", "streetdiff", "app", "--folder", folder]
        self.process = subprocess.Popen(
            [*command, *(options or ["--no-browser"])],
            stdout=subprocess.PIPE,
            text=True,
            # A test run in the background has Ctrl-C ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.address = self.process.stdout.readline().split()[-1]
        self.client = httpx.Client(base_url=self.address, timeout=60, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        with self.process:
            self.process.send_signal(signal.SIGINT)

    @property
    def workers(self):
        return psutil.Process(self.process.pid).children()

    def upload(self, path, drop="0000000a"):
        """Gives the name by which a form knows the file."""
        self.client.put(f"api/files/{drop}/{path.name}", content=path.read_bytes())
        return f"{drop}/{path.name}"

    def plans(self):
        """The features of each plan's file, by its label."""
        files = [json.loads(path.read_text()) for path in self.folder.glob("plans/[!.]*.geojson")]
        return {plan["streetdiff"]["label"]: plan["features"] for plan in files}


class User:
    def __init__(self, page):
        self.page = page  # Playwright's
        page.set_default_timeout(PATIENCE_MS)

    def open(self, question):
        self.page.get_by_role("link", name=question).click()
        expect(self.page.locator("h1")).to_contain_text(question)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).last.click()

    def field(self, name):
        return self.page.locator(f"[data-field={name}]")

    def control(self, option):
        return self.page.locator(f"[data-option={option}]").last

    def card(self, number, field="cities"):
        return self.field(field).locator(".cards > li").nth(number)

    def wait(self):
        """Until every file is copied and read, and any plan is scored."""
        busy = self.page.locator(".cards progress, [aria-busy=true]")
        expect(busy.or_(self.page.get_by_text("Reading…"))).to_have_count(0)

    def type_city(self, text, source, field="cities"):
        self.field(field).get_by_placeholder("city").or_(
            self.field(field).get_by_placeholder("candidate")
        ).fill(text)
        self.field(field).get_by_role("option").filter(has_text=source).first.click()
        self.wait()

    def drop(self, *paths, on="#map"):
        files = [[path.name, list(path.read_bytes())] for path in paths]
        with self.page.expect_response("**/api/drops/*"):
            self.page.evaluate(_DROP, [self.page.locator(on).element_handle(), files])
        self.page.wait_for_function("() => !document.body.innerText.includes('Copying')")
        self.wait()

    def choose_files(self, field, *paths):
        with self.page.expect_response("**/api/drops/*"):
            self.field(field).locator("input[type=file]").set_input_files(paths)
        self.page.wait_for_function("() => !document.body.innerText.includes('Copying')")
        self.wait()

    def ask(self):
        """Gives the command that repeats the result, and the result's folder."""
        self.page.locator("button.main").click()
        self.page.locator("iframe, .problem[data-of-study]:not(:empty)").first.wait_for()
        assert not self.page.locator(".problem:visible").all_inner_texts()
        return self.page.locator("#panel code").all_text_contents()

    def refusal(self, place):
        """The message that asking puts in a part of the form."""
        self.page.locator("button.main").click()
        problem = place.locator("> .problem[data-of-study]:not(:empty)")
        return problem.inner_text()

    def download(self, what):
        with self.page.expect_download() as saving:
            self.press(what)
        return saving.value.path()

    def look_at(self, lon, lat, zoom):
        move = "async (to) => { (await import('./map.js')).map.setView(...to, {animate: false}) }"
        self.page.evaluate(move, [[lat, lon], zoom])

    def click_map(self, point):
        x, y = self.page.evaluate(_PIXEL_OF, list(point))
        self.page.mouse.move(x - 1, y)
        self.page.mouse.click(x, y)

    def drag(self, start, end):
        mouse = self.page.mouse
        mouse.move(*self.page.evaluate(_PIXEL_OF, list(start)))
        mouse.down()
        mouse.move(*self.page.evaluate(_PIXEL_OF, list(end)), steps=3)
        mouse.up()

    def draw(self, *points):
        """With the tool that is chosen."""
        for point in points:
            self.click_map(point)
        self.page.keyboard.press("Enter")

    def scorecard(self):
        """The plan's figure for each check, as it is shown."""
        self.wait()
        rows = self.page.locator(".scorecard tbody tr")
        rows.first.wait_for()
        return dict(row.split("\t")[:2] for row in rows.all_inner_texts())
