// The conversation. Its state lives here, and goes to the server with each question.

import { answerCard } from "./answer.js";
import { get, post } from "./api.js";
import { completeNames } from "./completion.js";
import { $, fill, html, icon, onSubmit, problem, showing, waiting } from "./dom.js";
import { memory, relations } from "./memory.js";
import { namedIn } from "./path.js";
import { language, say } from "./words.js";

let turns = [];
let answering = Promise.resolve(); // a follow-up needs the state from the answer before it
let examplesFor = null;

const lastAnswered = () => turns.findLast((turn) => turn.answer);

/** `how.state` continues from an earlier turn, and `how.sent` stands for the question shown. */
export function ask(question, how = {}) {
  const turn = { question, how, node: html("article.turn") };
  turns.push(turn);
  $("#turns").append(turn.node);
  draw(turn);
  answering = answering.then(async () => {
    const state = "state" in how ? how.state : lastAnswered()?.answer.state;
    try {
      turn.answer = await post("/ask", { question: how.sent ?? question, state });
    } catch (error) {
      turn.error = error;
    }
    draw(turn);
  });
}

function draw(turn) {
  const { question, answer, error, node } = turn;
  const on = {
    choose: (number, reading) => {
      ask(reading, { sent: `${number}`, state: answer.state, settles: question });
      if (matchMedia("(pointer: fine)").matches) $("#question").focus();
    },
    askAgain: (corrected) => ask(corrected, { state: null }),
  };
  const card = answer && answerCard({ question: turn.how.settles ?? question, answer }, on);
  fill(node, html("p.asked", question), card || (error ? problem(error) : waiting()));
  drawContext();
  node.scrollIntoView({ block: "nearest" });
}

/** What a follow-up may lean on: what the last answer was about, and the thing that it gave. */
function drawContext() {
  const answer = lastAnswered()?.answer;
  const isAnswered = answer?.status === "answered";
  const given = isAnswered && answer.answers.length === 1 && answer.answers[0];
  const about = isAnswered && (namedIn(answer)[0] ?? answer.focus?.[0]?.name);
  const names = [...new Set([about, given?.id && given.value].filter(Boolean))];
  fill($("#focus"), names.length > 0 && [icon("focus"), say("inFocus"), names.map((name) => html("span.badge.good", name))]);
  $("#welcome").hidden = turns.length > 0;
  $("#new-chat").hidden = $("#more-examples").hidden = !turns.length;

  const cited = new Set(isAnswered ? answer.evidence.map((fact) => fact.relation) : []);
  const used = relations().filter((relation) => cited.has(relation.label));
  const kinds = (relation) => Object.keys({ ...relation.subjects, ...relation.objects });
  // A citation has only its relation's label, so one that could be about several types lights none.
  const isTelling = (r) => kinds(r).length <= 2 && used.every((other) => other === r || other.label !== r.label);
  const lit = used.filter(isTelling).flatMap(kinds);
  for (const node of $("#small-diagram").querySelectorAll(".kind")) {
    node.classList.toggle("lit", lit.includes(node.dataset.kind));
  }
}

/** Examples cost the server some questions, so they are made only when this view is seen. */
export function showChat() {
  if (matchMedia("(pointer: fine)").matches) $("#question").focus();
  if (examplesFor?.schema === memory.schema && examplesFor.language === language) return;
  const mine = (examplesFor = { schema: memory.schema, language });
  fill($("#more-examples"));
  showing($("#examples"), async () => {
    const questions = await get("/suggest", { language });
    const buttons = (style) =>
      questions.map((question) => html(`button${style}`, { onclick: () => ask(question, { state: null }) }, question));
    if (mine === examplesFor && questions.length) {
      fill($("#more-examples"), html("h2", say("tryThese")), buttons(".quiet.small"));
    }
    return buttons("");
  });
}

completeNames($("#question"));
onSubmit($("#composer"), () => {
  const question = $("#question").value.trim();
  $("#question").value = "";
  if (question) ask(question);
});
$("#question").addEventListener("keydown", (event) => {
  if (event.key !== "ArrowUp" || event.target.value || !turns.length) return;
  event.preventDefault();
  event.target.value = turns.at(-1).how.settles ?? turns.at(-1).question;
});
$("#new-chat").addEventListener("click", () => {
  turns = [];
  fill($("#turns"));
  drawContext();
  $("#question").focus();
});
addEventListener("language", () => turns.forEach(draw));
