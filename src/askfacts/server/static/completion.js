// Offer names under an input. Enter takes one only after an arrow key, so it never changes a
// question unasked; Tab takes the first.

import { get } from "./api.js";
import { fill, html } from "./dom.js";

const PAUSE_MS = 110;

export function completeNames(input, taken = () => {}) {
  const list = html("ul.choices", { id: `${input.id}-choices`, role: "listbox", hidden: true });
  let choices = [];
  let active = -1;
  let timer;
  input.after(list);
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: false });
  input.setAttribute("aria-controls", list.id);

  function show(found, at = -1) {
    [choices, active] = [found, at];
    const option = (choice, index) =>
      html(
        "li",
        { id: `${list.id}-${index}`, role: "option", "aria-selected": `${index === at}`, onclick: () => take(choice) },
        html("span", choice.name),
        html("span.muted", choice.about),
      );
    fill(list, choices.map(option));
    list.hidden = !choices.length;
    input.ariaExpanded = !list.hidden;
    input.setAttribute("aria-activedescendant", at < 0 ? "" : `${list.id}-${at}`);
  }

  function close() {
    clearTimeout(timer);
    timer = null;
    show([]);
  }

  // The server counts characters, where a string's indices count UTF-16 units.
  const completed = (choice) => [...input.value].slice(0, choice.start).join("") + choice.name;

  function take(choice) {
    input.value = completed(choice);
    close();
    taken();
  }

  function lookSoon(event) {
    clearTimeout(timer);
    if (event.isComposing || input.selectionEnd < input.value.length) return close();
    const mine = (timer = setTimeout(async () => {
      const found = await get("/complete", { text: input.value, limit: 6 }).catch(() => []);
      if (timer === mine) show(found.filter((choice) => completed(choice) !== input.value));
    }, PAUSE_MS));
  }

  input.addEventListener("input", lookSoon);
  input.addEventListener("compositionend", lookSoon);
  input.addEventListener("blur", close);
  input.form.addEventListener("submit", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
  input.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    if (event.key === "ArrowDown") show(choices, (active + 1) % choices.length);
    else if (event.key === "ArrowUp") show(choices, (active < 1 ? choices.length : active) - 1);
    else if (event.key === "Escape") close();
    else if (event.key === "Tab" && !event.shiftKey) take(choices[Math.max(active, 0)]);
    else if (event.key === "Enter" && active >= 0) take(choices[active]);
    else return;
    event.preventDefault();
  });
}
