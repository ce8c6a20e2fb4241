// The OpenAPI document as a page, with a form to try each operation.

import { get, send } from "./api.js";
import { $, fill, html, onSubmit, showing } from "./dom.js";

const api = await get("/openapi.json");
const resolved = (shape) => (shape.$ref ? api.components.schemas[shape.$ref.split("/").at(-1)] : shape);
const pretty = (value) => JSON.stringify(value, null, 2);

/** A schema in the manner of a TypeScript type. Past some depth, a named one is only named. */
function typeOf(shape, depth = 0) {
  if (shape.$ref) return depth > 2 ? shape.$ref.split("/").at(-1) : typeOf(resolved(shape), depth);
  if (shape.anyOf) return shape.anyOf.map((each) => typeOf(each, depth)).join(" | ");
  if (shape.enum) return shape.enum.map(pretty).join(" | ");
  if (shape.type === "array") return `[${(shape.prefixItems ?? [shape.items]).map((each) => typeOf(each, depth)).join(", ")}]`;
  if (shape.additionalProperties?.constructor === Object) {
    return `{${shape.propertyNames?.const ?? "…"}: ${typeOf(shape.additionalProperties, depth)}}`;
  }
  if (!shape.properties) return shape.contentMediaType ? "file" : (shape.type ?? "any");
  const indent = "  ".repeat(depth);
  const fields = Object.entries(shape.properties).map(([name, field]) => {
    const given = field.default == null ? "" : ` = ${pretty(field.default)}`;
    const note = field.description ? `  // ${field.description}` : "";
    return `${indent}  ${name}${shape.required?.includes(name) ? "" : "?"}: ${typeOf(field, depth + 1)}${given}${note}\n`;
  });
  return `{\n${fields.join("")}${indent}}`;
}

function example({ properties, required = [] }) {
  const blank = (field) => (field.type === "string" ? "" : []);
  return Object.fromEntries(required.map((name) => [name, properties[name].examples?.[0] ?? blank(properties[name])]));
}

function operationCard(path, method, { description, parameters = [], requestBody, responses }) {
  const [media, { schema } = {}] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  const returned = responses[200].content?.["application/json"]?.schema;
  const [summary, ...rest] = description.replaceAll("```", "").split("\n\n");
  const inputs = parameters.map(({ name, required, schema }) => html("input", { name, required, value: `${schema.default ?? ""}` }));
  const isJson = media === "application/json";
  const body = isJson ? html("textarea", { rows: 5 }, pretty(example(resolved(schema)))) : media && html("input", { type: "file", multiple: true });
  const reply = html("div", { role: "status" });

  async function attempt() {
    const query = new URLSearchParams(inputs.map((input) => [input.name, input.value]));
    const address = path.replace(/{(\w+)}/, (_, name) => encodeURIComponent(query.get(name)));
    const files = new FormData();
    for (const file of body?.files ?? []) files.append("files", file);
    const { status, responseText } = await send(method, `${address}?${query}`, isJson ? body.value : media && files);
    return html("pre.notice", `${status}\n`, returned ? pretty(JSON.parse(responseText)) : responseText.slice(0, 10_000));
  }

  const form = html(
    "form.stack",
    rest.length > 0 && html("pre", rest.join("\n\n").trim()),
    schema && html("label", "Takes", html("pre.notice", typeOf(schema))),
    returned && html("label", "Gives", html("pre.notice", typeOf(returned))),
    inputs.map((input) => html("label", input.name, input)),
    body && html("label", "Body", body),
    html("button.primary", "Send"),
    reply,
  );
  return html(
    "details.card.operation",
    html("summary", html(`span.badge.${method === "GET" ? "" : "good"}`, method), html("code", path), html("span.muted", summary)),
    onSubmit(form, () => showing(reply, attempt)),
  );
}

const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => [path, method.toUpperCase(), operation]),
);
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
fill(
  $("#operations"),
  html("div.heading", html("h1", "HTTP API"), html("p.muted", api.info.description)),
  [...Map.groupBy(operations, ([, , operation]) => operation.tags[0])].map(([tag, group]) => [
    html("h2.heading", tag),
    group.map((each) => operationCard(...each)),
  ]),
);
