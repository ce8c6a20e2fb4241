// Check one claim, and review the stored facts that look wrong.

import { post, runJob } from "./api.js";
import { completeNames } from "./completion.js";
import { $, fill, html, onSubmit, sentence, showing } from "./dom.js";
import { relations } from "./memory.js";
import { disclosure, factTable, objectOf, place, progressCard, thingLink } from "./parts.js";
import { say } from "./words.js";

const MOST_OFFERED = 500; // relations
const TONES = { stated: "good", contradicted: "bad", likely: "warn", unlikely: "warn", unknown: "" };

// Never 0% or 100%, so that a guess is not shown as certain.
const guess = (probability) => say("guess", Math.min(Math.max(Math.round(probability * 100), 1), 99));

async function verdictCard() {
  const claim = Object.fromEntries(["subject", "relation", "object"].map((id) => [id, $(`#${id}`).value]));
  const { verdict, probability, reason, evidence } = await post("/check", claim);
  return html(
    "div.card.stack",
    html(
      "div.row",
      html(`span.badge.verdict.${TONES[verdict]}`, say("verdict", verdict)),
      TONES[verdict] === "warn" && html("span.muted", guess(probability)),
    ),
    reason && html("p", sentence(reason)),
    evidence.length > 0 && factTable(evidence),
  );
}

function suspectCard({ fact, probability, reason, evidence }) {
  const facts = disclosure("file", say("evidence", evidence.length), () => [factTable(evidence)]);
  return html(
    "div.card.stack.suspect",
    html("div.spread", html("strong", thingLink(fact.subject), ` → ${fact.relation} → `, objectOf(fact)), html("span.badge.warn", guess(probability))),
    html("p", sentence(reason)),
    html("div.spread", html("span.place", place(fact)), evidence.length > 0 && facts.button),
    facts.panel,
  );
}

async function review(learnFirst) {
  $("#learn").disabled = $("#audit").disabled = true;
  await showing($("#suspects"), async (show) => {
    const progress = (...now) => show(progressCard(...now));
    if (learnFirst) await runJob("/learn/facts", {}, progress);
    const { suspects, judged, unlearned } = await runJob("/audit", {}, progress);
    return [
      html("p.muted", say(suspects.length ? "suspects" : "noSuspects", judged)),
      unlearned.length > 0 && html("p.notice.warn", say("unlearned", unlearned.slice(0, 8).join(", "))),
      suspects.map(suspectCard),
    ];
  });
  $("#learn").disabled = $("#audit").disabled = false;
}

completeNames($("#subject"));
completeNames($("#object"));
onSubmit($("#claim"), () => showing($("#verdict"), verdictCard));
$("#learn").addEventListener("click", () => review(true));
$("#audit").addEventListener("click", () => review(false));
addEventListener("language", () => $("#verdict").firstChild && showing($("#verdict"), verdictCard));
addEventListener("memory", () => {
  fill($("#verdict")); // it may no longer hold
  const labels = new Set(relations().slice(0, MOST_OFFERED).map((relation) => relation.label));
  fill($("#relations"), [...labels].sort().map((value) => html("option", { value })));
});
