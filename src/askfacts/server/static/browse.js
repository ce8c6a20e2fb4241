// One thing's facts, or the facts nearest to some words.

import { get, post } from "./api.js";
import { completeNames } from "./completion.js";
import { $, fill, html, onSubmit, showing } from "./dom.js";
import { isNameless } from "./memory.js";
import { factTable, place, thingLink } from "./parts.js";
import { say, spelled } from "./words.js";

const FIRST_LIMIT = 12; // facts for each relation
const MOST_LIMIT = 10_000;

export function showBrowse(query) {
  const name = query.get("name");
  $("#name").value = name ?? "";
  if (!name) return fill($("#found")), $("#name").focus();
  const limit = Number(query.get("limit")) || FIRST_LIMIT;
  showing($("#found"), async () => {
    try {
      const profiles = await get("/show", { name, limit });
      if (profiles.length === 1 && $("#name").value === name) $("#name").value = profiles[0].name;
      return profiles.map((profile) => profileCard(profile, limit));
    } catch (error) {
      if (error.status !== 404) throw error;
    }
    const hits = await post("/search", { text: name, limit: 20 });
    return html("div.card.stack", html("p.muted", say(hits.length ? "nearest" : "nothing")), hits.length > 0 && factTable(hits));
  });
}

function profileCard({ id, name, types, facts, linked, complete }, limit) {
  const isOwn = (fact) => fact.subject === name;
  const groups = Map.groupBy(facts.map((fact, at) => ({ ...fact, id: linked[at] })), (fact) => (isOwn(fact) ? fact.relation : say("pointedAt", fact.relation)));
  function endOf(fact) {
    const other = isOwn(fact) ? fact.object : fact.subject;
    if (fact.id == null) return spelled(other);
    return thingLink(isNameless(other) && fact.row != null ? say("row", fact.row) : other, fact.id);
  }
  const line = ([label, group]) => {
    const end = (fact) => html("span", { title: place(fact) }, endOf(fact));
    const from = new Set(group.map(place)).size > 1 ? [...new Set(group.map((fact) => fact.source))].join(", ") : place(group[0]);
    const isCut = !complete && group.length >= limit;
    return html("div", html("dt", label), html("dd.ends", group.map(end), isCut && html("span", "…")), html("dd.place", from));
  };
  const more = `#browse?${new URLSearchParams({ name: id, limit: Math.min(limit * 10, MOST_LIMIT) })}`;
  return html(
    "div.card.stack.profile",
    html("div.row", html("h1", name), types.slice(0, 5).map((type) => html("span.badge.good", type)), html("span.muted", id)),
    html("dl.facts", [...groups].map(line)),
    !complete && limit < MOST_LIMIT && html("a", { href: more }, say("showMore")),
  );
}

const find = () => (location.hash = `browse?${new URLSearchParams({ name: $("#name").value.trim() })}`);
completeNames($("#name"), find);
onSubmit($("#finder"), find);
