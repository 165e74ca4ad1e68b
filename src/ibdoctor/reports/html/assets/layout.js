// Where things go across the page. Switches that share their neighbours form a pod, and pods stay together.

const WIDTH = 1130;
const LEFT = 104;
const ROOM = WIDTH - LEFT - 24;
const POD_GAP = 16;
const MOST_PODS = 20;
const MOST_NAMED = 10;
const NAME_HEIGHT = 26;
const byName = new Intl.Collator("en", { numeric: true }).compare;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const nameWidth = (vertex) => Math.min(230, 6.9 * vertex.name.length + (vertex.marks.length ? 38 : 20));

// From the leaves up. Each switch gets `box`, whose y is within its tier.
function layOutTiers(vertices) {
  const byTier = Map.groupBy(vertices.filter((each) => each.tier), (each) => each.tier);
  return [...byTier.keys()].sort((a, b) => a - b).map((level) => {
    const switches = byTier.get(level).sort((a, b) => byName(a.name, b.name));
    const pods = podsOf(switches, level === 1 ? 2 : level - 1);
    if (level > 1) pods.sort((a, b) => middleBelow(a) - middleBelow(b));
    const fitsNames = switches.length <= MOST_NAMED && sum(switches.map((each) => nameWidth(each) + 8)) <= ROOM;
    return { level, switches, fitsNames, ...(fitsNames ? inOneRow(pods.flat()) : inGrids(pods)) };
  });
}

function podsOf(switches, otherLevel) {
  const podOf = new Map();
  for (const start of switches) {
    const waiting = podOf.has(start) ? [] : [start];
    for (const vertex of waiting) {
      if (podOf.has(vertex)) continue;
      podOf.set(vertex, start);
      waiting.push(...peersOf(vertex).filter((peer) => peer.tier === (vertex.tier === start.tier ? otherLevel : start.tier)));
    }
  }
  const pods = [...Map.groupBy(switches, (each) => podOf.get(each)).values()];
  const perBlock = Math.ceil(pods.length / MOST_PODS);
  return [...Map.groupBy(pods, (_, index) => Math.floor(index / perBlock)).values()].map((block) => block.flat());
}

function middleBelow(pod) {
  const below = pod.flatMap(peersOf).filter((peer) => peer.tier < pod[0].tier && peer.box);
  return Math.round(sum(below.map((peer) => peer.box.x)) / (below.length || 1) / 40);
}

function inOneRow(switches) {
  const widths = switches.map(nameWidth);
  const spare = (ROOM - sum(widths)) / switches.length;
  let x = LEFT + spare / 2;
  const pods = switches.map((vertex, index) => {
    vertex.box = { x, y: 0, width: widths[index], height: NAME_HEIGHT };
    x += widths[index] + spare;
    return { ...vertex.box, switches: [vertex] };
  });
  return { pods, rows: 1, height: NAME_HEIGHT };
}

function inGrids(groups) {
  const columnsWith = (rows) => sum(groups.map((pod) => Math.ceil(pod.length / rows)));
  const room = ROOM - POD_GAP * (groups.length - 1);
  let rows = 1;
  while (room / columnsWith(rows) < 13.5) rows += 1;
  const pitch = Math.min(64, room / columnsWith(rows));
  const [rowPitch, gap] = rows === 1 ? [22, 4] : [14, 3];
  const height = rows * rowPitch - gap;
  let x = LEFT + (room - pitch * columnsWith(rows)) / 2;
  const pods = groups.map((switches) => {
    const columns = Math.ceil(switches.length / rows);
    switches.forEach((vertex, index) => {
      const y = Math.floor(index / columns) * rowPitch;
      vertex.box = { x: x + (index % columns) * pitch, y, width: pitch - gap, height: rowPitch - gap };
    });
    const pod = { x, y: 0, width: columns * pitch - gap, height, switches };
    x += columns * pitch + POD_GAP;
    return pod;
  });
  return { pods, rows, height };
}

// Name tags for as many vertices as fit in one row, the first ones first, each near the x that it wants.
function layOutTags(vertices, wanted) {
  let left = ROOM;
  const fitting = vertices.filter((vertex) => (left -= nameWidth(vertex) + 8) > 0);
  const tags = fitting.map((vertex) => ({ vertex, width: nameWidth(vertex), x: wanted(vertex) }));
  tags.sort((a, b) => a.x - b.x);
  let edge = LEFT;
  for (const tag of tags) edge = (tag.x = Math.max(edge, tag.x - tag.width / 2)) + tag.width + 8;
  edge = LEFT + ROOM;
  for (const tag of tags.toReversed()) edge = (tag.x = Math.min(tag.x, edge - tag.width)) - 8;
  return tags;
}
