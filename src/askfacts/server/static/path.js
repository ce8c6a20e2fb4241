// A picture of an answer's way through the data, drawn from the facts that it cites.

import { html } from "./dom.js";
import { say, spelled } from "./words.js";

const MOST_STAGES = 5;
const NODES_SHOWN = 2;

const distinct = (items) => [...new Set(items)];
const endsOf = (fact) => [fact.subject, spelled(fact.object)];

/** The cited things and values that the reading names, in the order it names them. */
export function namedIn({ evidence, reading }) {
  const parts = reading.split(/ → |[()]|, |: | and | or | where | is (?:not )?| except |^number of /);
  const opens = (name) => reading.startsWith(`${name} → `);
  return distinct(evidence.flatMap(endsOf))
    .filter((name) => opens(name) || (parts.includes(name) && Number.isNaN(Number(name))))
    .sort((a, b) => reading.indexOf(a) - reading.indexOf(b));
}

/** Walk out from the start. Each stage holds what the facts not yet used lead to. */
function stagesOf(answer) {
  let facts = answer.evidence;
  const first = facts.filter((fact) => fact.relation === facts[0].relation).map((fact) => fact.subject);
  const named = namedIn(answer).slice(0, 1);
  const stages = [{ nodes: named.length ? named : distinct(first) }];
  while (stages.length < MOST_STAGES) {
    const here = new Set(stages.at(-1).nodes);
    const touching = facts.filter((fact) => endsOf(fact).some((end) => here.has(end)));
    if (!touching.length) break;
    facts = facts.filter((fact) => !touching.includes(fact));
    stages.push({
      label: distinct(touching.map((fact) => fact.relation)).join(", "),
      style: touching.some((fact) => here.has(fact.subject)) ? "" : "back",
      nodes: distinct(touching.map((fact) => endsOf(fact)[here.has(fact.subject) ? 1 : 0])),
    });
  }
  return stages;
}

export function pathOf(answer) {
  if (!answer.evidence.length) return null;
  const stages = stagesOf(answer);
  const results = new Set(answer.answers.map((item) => spelled(item.value)));
  const isWhole = answer.evidence.length === answer.evidence_total;
  // A count of 3 is not the cited value 3.
  const isComputed = /^(number of|total|average|difference between|is there any:) /.test(answer.reading);
  const isResult = (name) => !isComputed && results.has(name);
  if (results.size === 1 && !answer.rows && (isComputed || (isWhole && !stages.some((s) => s.nodes.some(isResult))))) {
    stages.push({ label: say("computed"), style: "computed", nodes: [...results], isResult: true });
  }
  const drawn = stages.map(({ label, style, nodes, ...stage }) => {
    const shown = nodes.length > NODES_SHOWN + 1 ? nodes.slice(0, NODES_SHOWN) : nodes;
    const node = (name) => html(`span.node.${stage.isResult || isResult(name) ? "result" : ""}`, { title: name }, name);
    const rest = nodes.length - shown.length;
    return [
      label && html(`div.hop.${style}`, { title: label }, html("span", label)),
      html("div.stage", shown.map(node), rest > 0 && html("span.muted", isWhole ? say("more", rest) : say("andMore"))),
    ];
  });
  return html(`div.path.${stages.length > 2 ? "long" : ""}`, { role: "group", "aria-label": say("path") }, drawn);
}
