// The address says which screen is shown, so Back and a reload need nothing else.
import { askScreen } from "./ask.js";
import { fill } from "./dom.js";
import { homeScreen, savedScreen } from "./home.js";
import { map } from "./map.js";
import { QUESTIONS } from "./questions.js";
import { resultScreen } from "./result.js";

const panel = document.getElementById("panel");
let leaving = new AbortController();

function showScreen(event) {
  leaving.abort();
  leaving = new AbortController();
  const [, screen, name] = location.hash.split("/"),
    left = leaving.signal;
  const show = (content) => fill(panel, content);
  document.body.classList.toggle("is-wide", ["saved", "result"].includes(screen));
  if (map.getContainer().offsetWidth) map.invalidateSize();
  if (screen === "result") show(resultScreen(decodeURIComponent(name), left, show));
  else if (screen === "saved") show(savedScreen());
  else if (screen === "ask" && Object.hasOwn(QUESTIONS, name)) show(askScreen(name, left));
  else show(homeScreen(left));
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === (location.hash || "#/") ? "page" : null;
  const heading = Object.assign(panel.querySelector("h1"), { tabIndex: -1 });
  document.title = `${heading.textContent} · streetdiff`;
  if (event) heading.focus();
}

addEventListener("hashchange", showScreen);
showScreen();
