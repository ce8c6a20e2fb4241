// Elements are built, never parsed, so a cell's text can only ever be text.

export const $ = (selector) => document.querySelector(selector);

const present = (children) => children.flat(Infinity).filter((each) => each || each === 0);

function built(node, classes, attributes, children) {
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

function builder(create) {
  return (description, ...rest) => {
    const [tag, ...classes] = description.split(".");
    const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
    return built(create(tag), classes, attributes, rest);
  };
}

/** html("p.muted", {title: "…"}, "text", child, [more]). Attributes are optional. */
export const html = builder((tag) => document.createElement(tag));
export const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

export const fill = (node, ...children) => node.replaceChildren(...present(children));
export const icon = (name) => svg("svg.icon", { "aria-hidden": true }, svg("use", { href: `#i-${name}` }));
export const waiting = () => html("div.waiting", html("i"), html("i"), html("i"));
export const problem = (error) => html("p.notice.bad", sentence(error.message));
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()); // not a file's name
export const shortened = (text, most) =>
  [...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text;

export function onSubmit(form, handle) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handle(event);
  });
  return form;
}

/** Show what `make` gives in a node, or its error. A later call overrules one still under way. */
export async function showing(node, make) {
  const turn = (node.turn = Symbol());
  const show = (...children) => node.turn === turn && fill(node, ...children);
  show(waiting());
  show(await make(show).catch(problem));
}
