"""Photograph a report as its readers see it, and say what is wrong with it.

    python scripts/screenshots.py RESULT_FOLDER OUT_FOLDER [wide phone dark unscripted print brief]

It draws the page afresh from the saved result, without the figure files. Each view is cut into
pictures that fit a screen. Printing needs `pdftoppm`.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import streetdiff as sd
from streetdiff.report.page import brief_html, report_html
from streetdiff.studies.questions import report_of

DESK, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 844}
VIEWS = {
    "wide": {"viewport": DESK},
    "phone": {"viewport": PHONE, "has_touch": True, "is_mobile": True},
    "dark": {"viewport": DESK, "color_scheme": "dark"},
    "unscripted": {"viewport": DESK, "java_script_enabled": False},
    "print": {"viewport": DESK, "color_scheme": "dark"},  # which must not reach the paper
    "brief": {"viewport": DESK},
}
STRIP_PX, SHEET_WIDTH_PX = 1700, 1700


def save_sheets(strips: list[Image.Image], stem: Path) -> None:
    """Narrow strips stand side by side."""
    pitch = strips[0].width + 20
    abreast = max(SHEET_WIDTH_PX // pitch, 1)
    for number, start in enumerate(range(0, len(strips), abreast), 1):
        row = strips[start : start + abreast]
        sheet = Image.new("RGB", (pitch * len(row) - 20, row[0].height), "grey")
        for place, strip in enumerate(row):
            sheet.paste(strip, (place * pitch, 0))
        sheet.save(path := f"{stem}-{number}.png", compress_level=1)
        print(path)


def photograph(page, view: str, out: Path) -> None:
    if view in ("print", "brief"):
        page.pdf(path=out / f"{view}.pdf", prefer_css_page_size=True)
        subprocess.run(["pdftoppm", "-r", "66", out / f"{view}.pdf", out / "leaf"], check=True)
        leaves = sorted(out.glob("leaf-*.ppm"))
        print(f"{view}: {len(leaves)} pages")
        save_sheets([Image.open(leaf).convert("RGB") for leaf in leaves], out / view)
        for leaf in leaves:
            leaf.unlink()
        return
    if view != "unscripted" and page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        print(f"{view}: the page scrolls sideways")
    page.screenshot(path=out / "whole.png", full_page=True)
    whole = Image.open(out / "whole.png")
    tops = range(0, whole.height, STRIP_PX)
    boxes = [(0, top, whole.width, min(top + STRIP_PX, whole.height)) for top in tops]
    save_sheets([whole.crop(box) for box in boxes], out / view)


def main(folder: str, out_folder: str, *views: str) -> None:
    result, out = sd.open_result(folder), Path(out_folder).resolve()
    out.mkdir(parents=True, exist_ok=True)
    views = views or tuple(VIEWS)
    (out / "report.html").write_text(report_html(result, report_of(result)), "utf-8")
    if "brief" in views:
        (out / "brief.html").write_text(brief_html(result, report_of(result)), "utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for view in views:
            page = browser.new_context(**VIEWS[view]).new_page()
            page.on("pageerror", lambda error: print("Script error:", error.stack))
            page.on("console", lambda message: print("Console:", message.text))
            page.goto((out / ("brief.html" if view == "brief" else "report.html")).as_uri())
            if view not in ("unscripted", "brief"):
                page.wait_for_selector("body[data-state=ready]", timeout=20_000)
            if view in ("wide", "phone", "dark"):
                page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
                if (maps := page.locator(".map:visible")).count():
                    maps.first.press("ArrowRight")  # so that a tile's card shows
                    page.wait_for_selector("body[data-state=ready]")
                    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
            photograph(page, view, out)
            page.context.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
