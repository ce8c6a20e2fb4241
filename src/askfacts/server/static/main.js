// Start the page, and show the view that the address names.

import { showBrowse } from "./browse.js";
import { showChat } from "./chat.js";
import "./check.js";
import { showData } from "./data.js";
import { $, fill, problem } from "./dom.js";
import { memory, refresh } from "./memory.js";
import { switchLanguage, translatePage } from "./words.js";

const VIEWS = { ask: showChat, data: showData, browse: showBrowse, check: () => {} };
const root = document.documentElement;

function route() {
  const [wanted, query] = location.hash.slice(1).split("?");
  const name = !memory.sources.length ? "data" : Object.hasOwn(VIEWS, wanted) ? wanted : "ask";
  for (const view of Object.keys(VIEWS)) {
    $(`#view-${view}`).hidden = view !== name;
    $(`nav a[href="#${view}"]`).ariaCurrent = view === name ? "page" : null;
  }
  VIEWS[name](new URLSearchParams(query));
}

$("#language").addEventListener("click", switchLanguage);
$("#theme").addEventListener("click", () => {
  const now = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = localStorage.theme = now === "dark" ? "light" : "dark";
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, textarea, dialog")) return;
  event.preventDefault();
  history.pushState(null, "", "#ask");
  route(); // at once, so that the next key goes into the question
  $("#question").focus();
});
addEventListener("memory", () => {
  root.classList.toggle("read-only", memory.health.read_only);
  $("#read-only").hidden = !memory.health.read_only;
});
for (const event of ["hashchange", "language", "memory"]) addEventListener(event, route);

if (localStorage.theme) root.dataset.theme = localStorage.theme;
translatePage();
refresh().catch((error) => fill($("#trouble"), problem(error)));
