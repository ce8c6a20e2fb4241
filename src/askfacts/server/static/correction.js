import { post } from "./api.js";
import { html, onSubmit, showing } from "./dom.js";
import { say } from "./words.js";

/** A form that teaches the memory a question's answer, and then calls `askAgain(question)`. */
export function correctionForm(asked, askAgain) {
  const question = html("input", { value: asked, required: true, maxlength: 2000 });
  const answers = html("textarea", { rows: 2, required: true });
  const outcome = html("div", { role: "status" });

  const teach = (given) =>
    showing(outcome, async () => {
      const taught = await post("/teach", { question: question.value, answers: given });
      askAgain(question.value);
      return html("p.notice.good", say("taught", taught.wording));
    });
  const instead = (key, given) => html("button.quiet.small", { type: "button", onclick: () => teach(given) }, say(key));

  const form = html(
    "form.correction.stack",
    html("label", say("wholeQuestion"), question),
    html("label", say("rightAnswer"), answers),
    html("div.row", html("button.primary", say("teach")), instead("teachNone", []), instead("teachDecline", null)),
    outcome,
  );
  requestAnimationFrame(() => answers.focus());
  return onSubmit(form, () => teach(answers.value.split("\n").map((line) => line.trim()).filter(Boolean)));
}
