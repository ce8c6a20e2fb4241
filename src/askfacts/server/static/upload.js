// Take files from a drop or the file picker, and show them load.

import { runJob } from "./api.js";
import { confirmed } from "./dialog.js";
import { $, html, showing } from "./dom.js";
import { memory, refresh } from "./memory.js";
import { place, progressCard } from "./parts.js";
import { say } from "./words.js";

const WARNINGS_SHOWN = 8;

/** Run a job that changes the memory, and report on it under the words that `done` gives. */
export function change(path, body, done) {
  $("main").scrollTo(0, 0);
  return showing($("#loading"), async (show) => {
    const summary = await runJob(path, body, (...now) => show(progressCard(...now)));
    await refresh();
    const warnings = [
      ...Object.values(summary.undecided),
      ...summary.skipped.map((skip) => `${say("skipped")} ${place(skip)}: ${skip.reason}`),
      ...summary.notes,
    ];
    const hidden = warnings.length - WARNINGS_SHOWN;
    const words = html("p", html("strong", summary.changed ? done(summary) : say("unchanged")), " ", say("holds", summary.things, summary.facts));
    return html(
      "div.stack",
      html("div.notice.good.spread", words, summary.facts > 0 && html("a.button.primary", { href: "#ask" }, say("askNow"))),
      warnings.length > 0 &&
        html("ul.notice.warn", warnings.slice(0, WARNINGS_SHOWN).map((text) => html("li", text)), hidden > 0 && html("li", say("more", hidden))),
    );
  });
}

/** `found` is a list of [path, file]. A file is known by its name, unless another shares that. */
async function upload(found) {
  if (!found.length) return;
  location.hash = "data";
  const most = memory.health.max_upload;
  if (found.reduce((sum, [, file]) => sum + file.size, 0) > most * 2 ** 20) {
    return showing($("#loading"), () => Promise.reject(new Error(say("tooLarge", most))));
  }
  const isShared = (file) => found.some(([, other]) => other !== file && other.name === file.name);
  const named = found.map(([path, file]) => [isShared(file) ? path : file.name, file]);
  const known = named.map(([name]) => name).filter((name) => memory.sources.some((source) => source.name === name));
  if (known.length && !(await confirmed({ title: say("replacing"), text: known.join("\n"), action: say("replace") }))) return;
  const form = new FormData();
  for (const [name, file] of named) form.append("files", file, name);
  await change("/add", form, (summary) => say("added", summary.sources.length));
}

async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const found = [];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const each of some) if (!each.name.startsWith(".")) found.push(...(await filesIn(each)));
  }
  return found;
}

const isWelcome = (event) => event.dataTransfer.types.includes("Files") && !memory.health.read_only;

addEventListener("dragover", (event) => {
  if (!isWelcome(event)) return;
  event.preventDefault();
  $("#veil").hidden = false;
});
addEventListener("dragleave", (event) => ($("#veil").hidden ||= !event.relatedTarget));
addEventListener("drop", async (event) => {
  if (!isWelcome(event)) return;
  event.preventDefault();
  $("#veil").hidden = true;
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? filesIn(entry) : [[file.name, file]];
  });
  upload((await Promise.all(found)).flat());
});
addEventListener("language", () => $("#loading .spread")?.remove());
$("#choose").addEventListener("click", () => $("#files").click());
$("#files").addEventListener("change", ({ target }) => {
  upload([...target.files].map((file) => [file.name, file]));
  target.value = "";
});
