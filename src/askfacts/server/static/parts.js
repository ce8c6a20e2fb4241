// Small pieces that several views use.

import { html, icon } from "./dom.js";
import { isLink, isNameless } from "./memory.js";
import { say, spelled } from "./words.js";

const ROWS_AT_ONCE = 200;

export const thingLink = (name, id) =>
  !id && isNameless(name) ? name : html("a", { href: `#browse?${new URLSearchParams({ name: id ?? name })}` }, name);

export const objectOf = (fact) => (isLink(fact.relation) ? thingLink(fact.object) : spelled(fact.object));

export const place = ({ source, sheet, row }) =>
  [source, sheet && `[${sheet}]`, row != null && say("row", row)].filter(Boolean).join(" ");

/** Cells are values or elements. A long table grows on request. */
export function table(headers, rows) {
  const numeric = headers.map((_, at) => rows.every((row) => typeof (row[at] ?? 0) === "number"));
  const cell = (tag, value, at) =>
    html(`${tag}.${numeric[at] ? "number" : ""}`, value instanceof Node ? value : spelled(value));
  const line = (tag) => (row) => html("tr", row.map((value, at) => cell(tag, value, at)));
  const body = html("tbody");
  const more = html("button.quiet.small", { onclick: grow }, say("showMore"));
  function grow() {
    body.append(...rows.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map(line("td")));
    more.hidden = body.rows.length === rows.length;
  }
  grow();
  return html("div.table", { tabindex: 0 }, html("table", html("thead", line("th")(headers)), body), more);
}

export function factTable(facts) {
  const rows = facts.map((fact) => [
    thingLink(fact.subject, fact.id),
    fact.relation,
    objectOf(fact),
    html("span.place", [fact, ...(fact.also ?? []).slice(0, 2)].map(place).join("; ")),
  ]);
  return table(["subject", "relation", "object", "source"].map((key) => say(key)), rows);
}

export function progressCard(stage, done, total) {
  const known = total > 1 ? { value: done, max: total } : {};
  return html("div.card.stack", say("stage", stage), html("progress", known));
}

/** A button that opens and closes a panel, which is made when it is first wanted. */
export function disclosure(name, label, make) {
  const panel = html("div.stack", { hidden: true });
  const button = html("button.quiet.small", { "aria-expanded": "false", onclick: toggle }, icon(name), label);
  function toggle() {
    if (!panel.firstChild) panel.append(...make().filter(Boolean));
    panel.hidden = !panel.hidden;
    button.ariaExpanded = !panel.hidden;
    if (!panel.hidden) panel.scrollIntoView({ block: "nearest" });
  }
  return { button, panel };
}
