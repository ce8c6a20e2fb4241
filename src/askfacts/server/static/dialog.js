import { html, onSubmit } from "./dom.js";
import { say } from "./words.js";

/** Resolves to whether the user agreed. */
export function confirmed({ title, text, action, field, style = "primary" }) {
  const form = html(
    "form.stack",
    html("h2", title),
    html("p.muted", text),
    field,
    html(
      "div.row",
      html("button", { type: "button", onclick: () => dialog.close() }, say("cancel")),
      html(`button.${style}`, action),
    ),
  );
  const dialog = html("dialog.card", { "aria-label": title }, onSubmit(form, () => dialog.close("yes")));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
