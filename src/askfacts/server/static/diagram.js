// The types and the links between them.

import { html, shortened, svg } from "./dom.js";
import { arrange } from "./layout.js";
import { memory, relations } from "./memory.js";
import { say } from "./words.js";

const MOST_KINDS = 18;
const MOST_LINKS = 30;
const HEIGHT = 42;
const MARGIN = 6;
const LOOP = 16;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

export const kindAddress = (kind) => `#data?${new URLSearchParams({ type: kind.key })}`;

export function diagram() {
  const kinds = Object.values(memory.schema.kinds).sort((a, b) => b.count - a.count);
  if (!kinds.length) return null;
  ruler.font = `600 12.5px ${getComputedStyle(document.body).fontFamily}`;
  const nodes = kinds.slice(0, MOST_KINDS).map((kind) => {
    const label = shortened(kind.label, 22);
    const count = say(kind.mediator ? "rows" : "things", kind.count);
    const box = Math.max(ruler.measureText(label).width, ruler.measureText(count).width * 0.85) + 20;
    return { kind, label, count, box, width: box };
  });
  const links = linksAmong(nodes);
  for (const link of links) if (link.from === link.to) link.from.width += 2 * LOOP;
  const { width, height } = arrange(nodes, links);
  const size = { width: Math.max(width, 120) + 2 * MARGIN, height: height + HEIGHT + 2 * MARGIN + 1.5 * LOOP };
  const viewBox = `${(width - size.width) / 2} ${-HEIGHT / 2 - MARGIN} ${size.width} ${size.height}`;
  const drawn = links.map((link) => (link.route ? wire(link, links) : loop(link)));
  return [
    svg("svg", { ...size, viewBox, role: "group", "aria-label": say("understood") },
      drawn.map((each) => each.line), nodes.map(box), legible(drawn.map((each) => each.label))),
    kinds.length > nodes.length && html("p.muted", say("moreTypes", kinds.length - nodes.length)),
  ];
}

/** One link for each pair of types, between those that its relations mostly join. */
function linksAmong(nodes) {
  const mostly = (counts) => {
    const keys = Object.keys(counts).sort((a, b) => counts[b] - counts[a]);
    return keys.map((key) => nodes.find((node) => node.kind.key === key)).find(Boolean);
  };
  const links = [];
  for (const relation of relations().filter((r) => r.count > r.entailed).sort((a, b) => b.count - a.count)) {
    const [from, to] = [relation.subjects, relation.objects].map(mostly);
    const known = links.find((link) => link.from === from && link.to === to);
    if (known) known.labels.push(relation.label);
    else if (from && to && links.length < MOST_LINKS) links.push({ from, to, labels: [relation.label] });
  }
  return links;
}

function box({ kind, label, count, box: width, x, y }) {
  return svg(
    `a.kind.${kind.mediator ? "mediator" : ""}`,
    { href: kindAddress(kind), "data-kind": kind.key },
    svg("title", kind.label),
    svg("rect", { x: x - width / 2, y: y - HEIGHT / 2, width, height: HEIGHT, rx: 10 }),
    svg("text", { x, y: y - 2 }, label),
    svg("text.count", { x, y: y + 12 }, count),
  );
}

function wire(link, links) {
  const { route } = link;
  // Links that share a side of a box fan out along it, in the order of their other ends.
  const port = (end, next) => {
    const node = route.at(end);
    const sharing = links.filter((l) => l.route?.at(end) === node).sort((a, b) => a.route.at(next).x - b.route.at(next).x);
    return node.x + node.box * ((sharing.indexOf(link) + 1) / (sharing.length + 1) - 0.5);
  };
  const xs = [port(0, 1), ...route.slice(1, -1).map((node) => node.x), port(-1, -2)];
  const bends = xs.slice(1).map((x, at) => {
    const [top, bottom] = [route[at].y + HEIGHT / 2, route[at + 1].y - HEIGHT / 2];
    const middle = (top + bottom) / 2;
    return `${at ? "L" : "M"}${xs[at]} ${top} C${xs[at]} ${middle} ${x} ${middle - 4} ${x} ${bottom - 4} V${bottom}`;
  });
  const isDown = route[0] === link.from;
  const tip = isDown ? arrow(xs.at(-1), link.to.y - HEIGHT / 2, -1) : arrow(xs[0], link.to.y + HEIGHT / 2, 1);
  const y = (route.at(-2).y + route.at(-1).y) / 2 + (isDown ? 1 : 12);
  return { line: [line(link, bends.join(" ")), tip], label: label(link, (xs.at(-2) + xs.at(-1)) / 2, y) };
}

function loop(link) {
  const { x, y, box: width } = link.from;
  const [right, bottom] = [x + width / 2, y + HEIGHT / 2];
  const d = `M${right} ${bottom - 14} A14 14 0 1 1 ${right - 14} ${bottom + 1}`;
  return { line: [line(link, d), arrow(right - 14, bottom, 1)], label: label(link, right, bottom + 27) };
}

const line = (link, d) => svg("path.link", { d }, svg("title", link.labels.join(", ")));
const arrow = (x, y, back) => svg("path.arrow", { d: `M${x} ${y} l-3.5 ${6 * back} h7 z` });

/** A link that is only called after its target ("supplier" to "suppliers") needs no label. */
function label({ labels, to }, x, y) {
  const [first, ...others] = labels;
  if (!others.length && to.kind.label.startsWith(first.slice(0, Math.max(first.length - 1, 2)))) return null;
  const text = shortened(first, 16) + (others.length ? ` +${others.length}` : "");
  return { x, y, text, title: labels.join(", "), width: ruler.measureText(text).width * 0.9 };
}

/** Of labels that would overlap, only the commonest link's is drawn. A line's tooltip has its own. */
function legible(labels) {
  const kept = [];
  for (const next of labels.filter(Boolean)) {
    const isClear = ({ x, y, width }) => Math.abs(y - next.y) > 12 || Math.abs(x - next.x) > (width + next.width) / 2;
    if (kept.every(isClear)) kept.push(next);
  }
  return kept.map(({ x, y, text, title }) => svg("text.link-label", { x, y }, svg("title", title), text));
}
