// Place a small directed graph in rows, so that links run downwards and seldom cross: Sugiyama's
// method. A link that skips a row gets a narrow waypoint there, which keeps it clear of the boxes.

const MOST_IN_ROW = 4;
const SWEEPS = 6;
const GAP = 16;
const ROW = 84;

const mean = (numbers) => numbers.reduce((a, b) => a + b) / numbers.length;

/** Gives each node (`width`) an `x` and `y`, and each link (`from`, `to`) its `route`, top first. */
export function arrange(nodes, links) {
  const crossing = links.filter((link) => link.from !== link.to);
  const rows = inRows(nodes, crossing);
  const beside = new Map(nodes.map((node) => [node, []]));
  for (const link of crossing) {
    const [top, bottom] = [link.from, link.to].sort((a, b) => a.row - b.row);
    link.route = [top];
    for (let row = top.row + 1; row <= bottom.row; row++) {
      const next = row === bottom.row ? bottom : { row, width: 2 };
      if (next !== bottom) rows[row].push(next), beside.set(next, []);
      beside.get(next).push(link.route.at(-1));
      beside.get(link.route.at(-1)).push(next);
      link.route.push(next);
    }
  }
  const widthOf = (row) => row.reduce((sum, node) => sum + node.width + GAP, -GAP);
  const width = Math.max(...rows.map(widthOf));
  const spread = (row) => {
    const gap = GAP + (width - widthOf(row)) / (row.length + 1);
    let left = gap - GAP;
    for (const node of row) {
      Object.assign(node, { x: left + node.width / 2, y: node.row * ROW });
      left += node.width + gap;
    }
  };
  rows.forEach(spread);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const side = sweep % 2 ? -1 : 1;
    for (const row of side < 0 ? rows : rows.toReversed()) {
      for (const node of row) {
        const pulls = beside.get(node).filter((other) => other.row === node.row + side);
        node.wish = pulls.length ? mean(pulls.map((other) => other.x)) : node.x;
      }
      spread(row.sort((a, b) => a.wish - b.wish));
    }
  }
  return { width, height: (rows.length - 1) * ROW };
}

function inRows(nodes, links) {
  const order = [];
  const seen = new Set();
  const visit = (node) => {
    if (seen.has(node)) return;
    seen.add(node);
    links.filter((link) => link.from === node).forEach((link) => visit(link.to));
    order.unshift(node);
  };
  nodes.forEach(visit);
  const neighbours = (node) => links.flatMap(({ from, to }) => (from === node ? [to] : to === node ? [from] : []));
  order.sort((a, b) => !neighbours(a).length - !neighbours(b).length);
  const rows = [];
  for (const node of order) {
    const others = neighbours(node);
    node.row = others.length ? Math.max(...others.map((other) => (other.row ?? -1) + 1)) : Math.max(rows.length - 1, 0);
    while (rows[node.row]?.length >= MOST_IN_ROW) node.row++;
    (rows[node.row] ??= []).push(node);
  }
  // A node that nothing points at sits just above what it points at, where there is room.
  for (const node of order.toReversed()) {
    const lowest = Math.min(...neighbours(node).map((other) => other.row)) - 1;
    if (lowest > node.row && rows[lowest]?.length < MOST_IN_ROW - 1 && rows[node.row].length > 1) {
      rows[node.row].splice(rows[node.row].indexOf(node), 1);
      rows[(node.row = lowest)].push(node);
    }
  }
  return rows;
}
