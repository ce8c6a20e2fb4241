// What the memory holds: its types, their fields, and its sources.

import { diagram, kindAddress } from "./diagram.js";
import { confirmed } from "./dialog.js";
import { $, fill, html, icon, shortened } from "./dom.js";
import { memory, relations } from "./memory.js";
import { table } from "./parts.js";
import { change } from "./upload.js";
import { say, spelled } from "./words.js";

export function showData(query) {
  const kinds = Object.values(memory.schema.kinds).sort((a, b) => a.mediator - b.mediator || b.count - a.count);
  const kind = kinds.find(({ key }) => key === query.get("type")) ?? kinds.find(({ names }) => names.length) ?? kinds[0];
  fill($("#kind"), kind && fieldsOf(kind));
  for (const node of $("#diagram").querySelectorAll(".kind")) {
    node.classList.toggle("lit", node.dataset.kind === kind.key);
  }
  if (query.has("type")) $("#kind").scrollIntoView({ block: "nearest" });
}

function fieldsOf(kind) {
  const rows = relations()
    .filter((relation) => Object.hasOwn(relation.subjects, kind.key))
    .map((relation) => {
      const { key, label, low, high, unit, examples, undecided } = relation;
      const role = kind.names.includes(key) ? "nameField" : kind.keys.includes(key) && "keyField";
      const target = memory.schema.kinds[Object.keys(relation.objects)[0]];
      const sample = low === high ? examples.slice(0, 3).map(spelled).join(", ") : `${low} – ${high}`;
      return [
        html("span", { title: relation.header }, label, " ", role && html("span.badge", say(role))),
        target ? html("a", { href: kindAddress(target) }, `→ ${target.label}`) : say("valueType", relation.type) + (unit ? ` (${unit})` : ""),
        undecided ? html("span.warn", undecided) : html("span.muted", shortened(sample, 34)),
      ];
    });
  return html(
    "div.stack",
    html("div.row", html("h3", kind.label), html("span.badge", say(kind.mediator ? "rows" : "things", kind.count))),
    table([say("field"), say("holding"), say("examples")], rows),
  );
}

function sourceRow({ name, rows, triples }) {
  async function remove() {
    const question = { title: say("removing", name), text: say("removingMore"), action: say("remove"), style: "danger" };
    if (await confirmed(question)) change("/remove", { sources: [name] }, () => say("removed", name));
  }
  return html(
    "li",
    icon("file"),
    html("strong", name),
    html("span.muted", triples ? say("triples", triples) : say("rows", rows)),
    html("button.quiet.small.writes", { onclick: remove, "aria-label": `${say("remove")} ${name}` }, say("remove")),
  );
}

function draw() {
  const stated = relations().filter((relation) => relation.count > relation.entailed);
  const facts = stated.reduce((sum, relation) => sum + relation.count - relation.entailed, 0);
  const links = stated.filter((relation) => relation.type === "thing").length;
  for (const node of document.querySelectorAll(".totals")) {
    node.textContent = say("totals", Object.keys(memory.schema.kinds).length, links, facts);
  }
  $("#first-visit").hidden = memory.sources.length > 0;
  $("#stored").hidden = !memory.sources.length;
  fill($("#diagram"), diagram());
  fill($("#small-diagram"), diagram());
  fill($("#sources"), memory.sources.map(sourceRow));
}

addEventListener("memory", draw);
addEventListener("language", draw);
