// What the page knows of the memory. The event "memory" says that it has been read again.

import { get } from "./api.js";

export const memory = { schema: { kinds: {}, relations: {} }, sources: [], health: {} };

export async function refresh() {
  const [schema, sources, health] = await Promise.all([get("/schema"), get("/sources"), get("/health")]);
  Object.assign(memory, { schema, sources, health });
  dispatchEvent(new Event("memory"));
}

export const relations = () => Object.values(memory.schema.relations);

/** Whether a citation's relation, which has only its label, leads to things. */
export const isLink = (label) => relations().some((each) => each.label === label && each.type === "thing");

/** A row with no name of its own, such as an order's line, is shown as its type. */
export const isNameless = (name) => Object.values(memory.schema.kinds).some((kind) => kind.mediator && kind.label === name);
