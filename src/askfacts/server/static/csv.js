import { html } from "./dom.js";

// Where a spreadsheet would start a formula, also one that splits lines at semicolons or tabs.
const FORMULA = /^(?=[-=+@\s＝＋－＠])|(?<=[;\t\r\n])(?=[-=+@"＝＋－＠])/g;

function field(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(FORMULA, "'").replaceAll('"', '""')}"`;
}

export function downloadCsv(headers, rows) {
  const lines = [headers, ...rows].map((row) => `${row.map(field).join(",")}\r\n`);
  // Without a byte order mark, Excel takes UTF-8 for the local code page.
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  html("a", { href, download: "answer.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
