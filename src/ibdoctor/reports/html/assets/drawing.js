// Draws the tiers. What has no finding is folded: links into ribbons, hosts into counts.

const TIER_GAP = 84;
const TAG_ROOM = NAME_HEIGHT + 12;
const MOST_WIRES = 300;
const MOST_SWITCH_TAGS = 4;
const DOT_PITCH = 11;
const MOST_DOT_ROWS = 8;
const middle = (box) => box.x + box.width / 2;
const counted = (number, noun, plural = `${noun}s`) => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

function shape(parent, name, attributes, text) {
  const made = parent.appendChild(document.createElementNS(parent.namespaceURI, name));
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  if (text) made.textContent = text;
  return made;
}

class Drawing {
  // `view` has the chosen vertex, if any, and the marks in focus.
  constructor(svg, fabric, tiers, view, choose) {
    Object.assign(this, { fabric, tiers, view, choose, boxes: new Map(), pods: new Map() });
    svg.replaceChildren();
    [this.back, this.ground, this.wires, this.front] = [0, 1, 2, 3].map(() => shape(svg, "g", {}));
    const inFocus = view.marks.flatMap((mark) => mark.link?.ends.map(vertexAt) ?? [mark.node.vertex]);
    this.near = new Set(view.chosen ? peersOf(view.chosen) : []);
    this.featured = [...new Set([view.chosen ?? [], view.chosen?.tier ? [] : [...this.near], inFocus].flat())];

    let y = 26;
    for (const tier of tiers.toReversed()) y = this.tier(tier, y) + (tier === tiers[0] ? 16 : tier.switches.length > 1 ? TIER_GAP : TIER_GAP / 3);
    y = this.hosts(y);
    this.healthyLinks();
    this.notableLinks();
    svg.setAttribute("viewBox", `0 0 ${WIDTH} ${y + 22}`);
  }

  tier(tier, top) {
    const featured = this.featured.filter((vertex) => vertex.tier === tier.level && !tier.fitsNames);
    const named = featured.length <= MOST_SWITCH_TAGS ? featured : featured.filter((vertex) => vertex === this.view.chosen);
    const tags = layOutTags(named, (vertex) => middle(vertex.box));
    const y = top + (tags.length && tier === this.tiers.at(-1) ? TAG_ROOM : 0);
    const title = this.tiers.length === 1 ? "Switches" : (["Leaves", "Spines", "Core"][tier.level - 1] ?? `Tier ${tier.level}`);
    this.caption(title, tier.switches.length, y);
    for (const pod of tier.pods) {
      const frame = { ...pod, y };
      if (!tier.fitsNames) this.frame(frame);
      for (const vertex of pod.switches) {
        this.pods.set(vertex, frame);
        this.boxes.set(vertex, { ...vertex.box, y: y + vertex.box.y });
        this.node(vertex, this.boxes.get(vertex), tier.fitsNames);
      }
    }
    for (const tag of tags) {
      const [box, cell] = [{ ...tag, y: y - TAG_ROOM, height: NAME_HEIGHT - 2 }, this.boxes.get(tag.vertex)];
      shape(this.wires, "line", { class: "leader", x1: middle(box), y1: box.y + box.height, x2: middle(cell), y2: cell.y });
      this.node(tag.vertex, box, true);
    }
    return y + tier.height;
  }

  hosts(top) {
    const hosts = this.fabric.vertices.filter((vertex) => !vertex.tier);
    this.caption("Hosts", hosts.length, top + 2);
    const leaves = this.tiers[0];
    const bottom = !leaves ? top : (this.hostDots(leaves, top) ?? this.hostCounts(leaves, top + 6));
    const wanted = (host) => {
      const above = peersOf(host).filter((peer) => peer.tier);
      return above.length ? sum(above.map((peer) => middle(peer.box))) / above.length : LEFT + (ROOM * (hosts.indexOf(host) + 0.5)) / hosts.length;
    };
    const tags = layOutTags([...new Set([...this.featured.filter((vertex) => !vertex.tier), ...(leaves ? [] : hosts)])], wanted);
    const y = bottom + (leaves ? 26 : 0);
    for (const tag of tags) {
      this.boxes.set(tag.vertex, { ...tag, y, height: NAME_HEIGHT });
      this.node(tag.vertex, this.boxes.get(tag.vertex), true);
    }
    return tags.length ? y + NAME_HEIGHT : Math.max(bottom, top + 26);
  }

  // A dot under its leaf for each host's link, or nothing if they do not fit.
  hostDots(leaves, top) {
    const blocks = leaves.switches.map((leaf) => {
      const links = leaf.links.filter((link) => !vertexAt(endsFrom(leaf, link)[1]).tier);
      const width = leaves.fitsNames ? Math.min(200, ROOM / leaves.switches.length - 24) : leaf.box.width + 3;
      return { leaf, links, columns: Math.min(links.length, Math.floor(width / DOT_PITCH)) };
    });
    const rows = Math.max(...blocks.map(({ links, columns }) => Math.ceil(links.length / columns) || 0));
    if (leaves.rows > 1 || rows > MOST_DOT_ROWS) return null;
    for (const { leaf, links, columns } of blocks) {
      const left = middle(leaf.box) - (columns * DOT_PITCH - 3) / 2;
      links.forEach((link, index) => {
        const [x, y] = [left + (index % columns) * DOT_PITCH, top + Math.floor(index / columns) * DOT_PITCH];
        this.node(vertexAt(endsFrom(leaf, link)[1]), { x, y, width: 8, height: 8 }, false);
      });
    }
    return top + rows * DOT_PITCH;
  }

  hostCounts(leaves, y) {
    for (const pod of leaves.pods) {
      const hosts = [...new Set(pod.switches.flatMap(peersOf))].filter((peer) => !peer.tier);
      if (!hosts.length) continue;
      this.frame({ ...pod, y, height: 18 });
      const label = pod.width < 64 ? String(hosts.length) : counted(hosts.length, "host");
      shape(this.front, "text", { class: "folded", x: middle(pod), y: y + 9 }, label);
    }
    return y + 22;
  }

  healthyLinks() {
    const between = this.fabric.links.map((link) => link.ends.map(vertexAt));
    const pairs = (boxOf) => {
      const peers = new Map();
      for (const [a, b] of between.map((ends) => ends.map(boxOf))) {
        if (a && b && a !== b) peers.set(a, (peers.get(a) ?? new Set()).add(b));
      }
      return [...peers].flatMap(([a, others]) => [...others].map((b) => [a, b]));
    };
    const wires = pairs((vertex) => (vertex.tier || !this.tiers.length) && this.boxes.get(vertex));
    if (wires.length <= MOST_WIRES) return this.mesh(wires);
    const bundles = pairs((vertex) => this.pods.get(vertex)).filter(([a, b]) => a.y !== b.y);
    const upwards = Map.groupBy(bundles, ([lower]) => lower);
    const { few = [], many = [] } = Object.groupBy(bundles, ([lower]) => (upwards.get(lower).length > 1 ? "many" : "few"));
    for (const [a, b] of few) shape(this.back, "path", { class: "ribbon", d: ribbon(a, b) });
    this.mesh(many);
  }

  mesh(pairs) {
    const width = Math.min(1, 7 / Math.sqrt(pairs.length));
    for (const [a, b] of pairs) shape(this.back, "path", { class: "wire", "stroke-width": width, d: curve(a, b) });
  }

  notableLinks() {
    const inFocus = new Set(this.view.marks.map((mark) => mark.link));
    const faulty = [...new Set([...inFocus, ...this.fabric.marks.map((mark) => mark.link)])].filter(Boolean);
    const chosen = this.view.chosen?.links ?? [];
    for (const link of new Set([...chosen, ...faulty.slice(0, MOST_WIRES).reverse()])) {
      const [a, b] = link.ends.map((end) => this.boxes.get(vertexAt(end)));
      const emphasis = chosen.includes(link) ? "chosen" : inFocus.has(link) ? "" : "faint";
      if (a && b) shape(this.wires, "path", { class: `wire ${severityOf(link)} ${link.isAbsent ? "absent" : ""} ${emphasis}`, d: curve(a, b) });
    }
  }

  caption(title, number, y) {
    shape(this.ground, "text", { class: "tier", x: 18, y: y + 5 }, title);
    shape(this.ground, "text", { class: "total", x: 18, y: y + 21 }, number.toLocaleString("en"));
  }

  frame({ x, y, width, height }) {
    shape(this.ground, "rect", { class: "pod", x: x - 5, y: y - 5, width: width + 10, height: height + 10, rx: 6 });
  }

  node(vertex, { x, y, width, height }, named) {
    const severity = severityOf(vertex);
    const states = [named && "named", severity, vertex === this.view.chosen && "chosen", this.near.has(vertex) && "near"];
    const layer = named || severity ? this.front : this.ground;
    const group = shape(layer, "g", { class: ["node", ...states].filter(Boolean).join(" ") });
    shape(group, "title", {}, [vertex.name, ...new Set(vertex.marks.map((mark) => mark.title))].join("\n"));
    shape(group, "rect", { x, y, width, height, rx: named ? 6 : 2.5 });
    const size = Math.min(13, width, height);
    const iconX = named ? x + 8 : x + (width - size) / 2;
    if (severity) shape(group, "use", { href: `#icon-${severity}`, x: iconX, y: y + (height - size) / 2, width: size, height: size });
    group.addEventListener("click", () => this.choose(vertex));
    if (!named) return;
    const label = vertex.name.length > 29 ? `${vertex.name.slice(0, 13)}…${vertex.name.slice(-15)}` : vertex.name;
    shape(group, "text", { x: x + width / 2 + (severity ? 9 : 0), y: y + height / 2 }, label);
    Object.assign(group, { tabIndex: 0, role: "button" });
    group.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      this.choose(vertex);
    });
  }
}

function curve(a, b) {
  if (a.y === b.y) {
    const rise = 18 + Math.min(22, Math.abs(a.x - b.x) / 12);
    return `M${middle(a)} ${a.y}C${middle(a)} ${a.y - rise} ${middle(b)} ${b.y - rise} ${middle(b)} ${b.y}`;
  }
  const [upper, lower] = a.y < b.y ? [a, b] : [b, a];
  return `M${middle(upper)} ${upper.y + upper.height}${bend(middle(upper), upper.y + upper.height, middle(lower), lower.y)}`;
}

function ribbon(a, b) {
  const [upper, lower] = a.y < b.y ? [a, b] : [b, a];
  const top = upper.y + upper.height;
  const right = bend(lower.x + lower.width, lower.y, upper.x + upper.width, top);
  return `M${upper.x} ${top}${bend(upper.x, top, lower.x, lower.y)}h${lower.width}${right}z`;
}

const bend = (x1, y1, x2, y2) => `C${x1} ${(y1 + y2) / 2} ${x2} ${(y1 + y2) / 2} ${x2} ${y2}`;
