import en from "./words/en.js";
import zh from "./words/zh.js";

const WORDS = { en, zh };
const preferred = localStorage.language ?? navigator.language.slice(0, 2);

export let language = preferred in WORDS ? preferred : "en";

/** The page's wording for a key. Some keys are functions of counts and names. */
export function say(key, ...parts) {
  const words = WORDS[language][key];
  return typeof words === "function" ? words(...parts) : words;
}

export function switchLanguage() {
  language = localStorage.language = language === "en" ? "zh" : "en";
  translatePage();
  dispatchEvent(new Event("language"));
}

export function translatePage() {
  document.documentElement.lang = say("tag");
  for (const node of document.querySelectorAll("[data-text], [data-label], [data-hint]")) {
    const { text, label, hint } = node.dataset;
    if (text) node.textContent = say(text);
    if (label) node.ariaLabel = say(label);
    if (hint) node.placeholder = say(hint);
  }
}

/** A value as the data has it: a year or a code must not gain a comma. */
export const spelled = (value) =>
  typeof value === "boolean" ? say(value ? "yes" : "no") : String(value ?? "");
