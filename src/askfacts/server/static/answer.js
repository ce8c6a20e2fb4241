// One answer, as a card.

import { correctionForm } from "./correction.js";
import { downloadCsv } from "./csv.js";
import { html, icon, sentence, shortened } from "./dom.js";
import { disclosure, factTable, table, thingLink } from "./parts.js";
import { pathOf } from "./path.js";
import { say, spelled } from "./words.js";

const MOST_INLINE = 5; // more values than this are a table
const SURE = 0.8;

/** `turn` has the `question` and its `answer`. `on` has `choose(number, reading)` and `askAgain`. */
export function answerCard({ question, answer }, on) {
  const label = say(answer.status === "answered" ? "wrong" : "teachIt");
  const correction = disclosure("edit", label, () => [correctionForm(question, on.askAgain)]);
  correction.button.classList.add("writes");
  const body = { answered, ambiguous, unknown: excuse }[answer.status](answer, correction, on);
  return html(`div.card.stack.answer.${answer.status}`, body, correction.panel);
}

function answered(answer, correction) {
  const { answers, evidence, evidence_total: total, confidence } = answer;
  const headers = answer.columns ?? [say("answer")];
  const plain = answer.rows ?? answers.map((item) => [item.value]);
  const isTable = answer.rows ? plain.length > 0 : plain.length > MOST_INLINE;
  const shown = (item) => (item.id == null ? spelled(item.value) : thingLink(item.value, item.id));
  const facts = disclosure("file", say("evidence", total), () => [
    factTable(evidence),
    total > evidence.length && html("p.muted", say("firstFacts", evidence.length, total)),
  ]);
  // Rounded down, so that a guess is never shown as certain.
  const percent = Math.min(Math.floor(confidence * 100), 99);
  const isProse = answers.some((item) => spelled(item.value).length > 80);
  const size = isProse ? "prose" : answers.length > 1 ? "several" : "";
  return [
    html(
      "div.headline",
      isTable
        ? html("p.values.several", say("results", plain.length))
        : html(`ul.values.${size}`, answers.length ? answers.map((item) => html("li", shown(item))) : say("none")),
      html(`span.badge.${confidence >= SURE ? "good" : "warn"}`, say("sure", percent)),
    ),
    html("p.reading", `${say("readAs")} `, html("span", answer.reading)),
    isTable && table(headers, answer.rows ?? answers.map((item) => [item.id == null ? item.value : shown(item)])),
    pathOf(answer),
    html(
      "div.row.actions",
      evidence.length > 0 && facts.button,
      isTable && html("button.quiet.small", { onclick: () => downloadCsv(headers, plain) }, icon("download"), say("download")),
      correction.button,
    ),
    facts.panel,
  ];
}

function ambiguous(answer, correction, on) {
  const choice = ({ reading, answers }, at) =>
    html(
      "button.alternative",
      { onclick: () => on.choose(at + 1, reading) },
      html("span.badge", at + 1),
      html("span", reading),
      html("span.muted", shortened(answers.slice(0, 20).map((item) => spelled(item.value)).join(", "), 80) || say("none")),
    );
  return [...excuse(answer, correction), answer.alternatives.map(choice)];
}

function excuse(answer, correction) {
  return [
    html("div.headline", html("h3", say(answer.status)), correction.button),
    html("p.reading", sentence(say("reason", answer.reason))),
  ];
}
