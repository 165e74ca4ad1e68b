// What a click or a search does to the map, and the table of links below it.

const MOST_MATCHES = 8;
const MOST_ROWS = 150;
const fabric = readFabric(JSON.parse(document.getElementById("fabric").textContent));
const tiers = layOutTiers(fabric.vertices);
const [svg, selection, matches, form] = ["drawing", "selection", "matches", "search"].map((id) => document.getElementById(id));
const query = form.querySelector("input");

// Children that are strings become text nodes, so no name is ever read as markup.
function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const linkOf = (mark) => mark.link ?? { ends: [mark], marks: [mark] };
const aside = (text) => element("span", { className: "aside" }, text);
const chooser = (vertex, className, ...children) => element("button", { type: "button", className, onclick: () => choose(vertex) }, ...children);

function show(view, finding, ...details) {
  new Drawing(svg, fabric, tiers, view, choose);
  for (const button of all(".filters button")) button.ariaPressed = Number(button.dataset.show) === finding;
  selection.replaceChildren(...details);
  selection.scrollTop = 0;
}

function showEverything() {
  show({ chosen: null, marks: fabric.marks }, null);
}

function showFinding(finding, subject) {
  const marks = fabric.marks.filter((mark) => mark.finding === finding && (subject ?? mark.subject) === mark.subject);
  if (!marks.length) return;
  show({ chosen: null, marks }, finding, heading(marks[0].title), linkTable([...new Set(marks.map(linkOf))]));
}

function choose(vertex) {
  const [node] = vertex.nodes;
  const facts = vertex.tier ? [node.detail, ...identifiers(node)] : [counted(vertex.nodes.length, "port")];
  const links = [...new Set([...vertex.marks.map(linkOf), ...vertex.links])].map((link) => ({ ...link, ends: endsFrom(vertex, link) }));
  links.sort((a, b) => Math.sign(b.marks.length) - Math.sign(a.marks.length) || a.ends[0].port - b.ends[0].port);
  show({ chosen: vertex, marks: vertex.marks }, null, heading(vertex.name, ...facts), linkTable(links));
  matches.replaceChildren();
  selection.focus({ preventScroll: true });
}

function identifiers({ lid, guids }) {
  return [lid && `LID ${lid}`, guids && `GUID 0x${guids.slice(0, 16)}`].filter(Boolean);
}

function heading(title, ...facts) {
  const reset = element("button", { type: "button", className: "link", onclick: showEverything }, "Show everything");
  return element("p", {}, element("b", {}, title), ...facts.filter(Boolean).map(aside), reset);
}

function endCell(end) {
  if (!end) return [];
  const { node, port } = end;
  const part = !port ? "" : node.vertex.tier ? ` port ${port} ` : ` ${node.detail}/${port} `;
  return [chooser(node.vertex, "link", node.vertex.name), part, aside(node.vertex.tier || !port ? "" : identifiers(node).join(", "))];
}

function linkTable(links) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, ...[cell].flat())));
  const findingsOf = ({ marks }) =>
    [...new Map(marks.map((mark) => [mark.finding, mark.title]))].map(([number, title]) =>
      element("div", {}, element("a", { href: `#finding-${number}` }, title)),
    );
  const rows = links.slice(0, MOST_ROWS).map((link) => row("td", [endCell(link.ends[0]), endCell(link.ends[1]), link.rate ?? "", findingsOf(link)]));
  if (links.length > MOST_ROWS) rows.push(row("td", [aside(`And ${links.length - MOST_ROWS} more.`)]));
  return element("table", {}, element("thead", {}, row("th", ["From", "To", "Rate", "Finding"])), element("tbody", {}, ...rows));
}

query.addEventListener("input", () => {
  if (!query.value.trim()) return matches.replaceChildren();
  const found = search(fabric, query.value);
  const buttons = found.slice(0, MOST_MATCHES).map((vertex) => chooser(vertex, "", `${vertex.name} `, aside(vertex.tier ? "switch" : "host")));
  const note = found.length > MOST_MATCHES ? [`And ${found.length - MOST_MATCHES} more`] : found.length ? [] : ["Nothing matches"];
  matches.replaceChildren(...buttons, ...note.map(aside));
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  matches.querySelector("button")?.click();
});

addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  matches.replaceChildren();
  showEverything();
});

for (const button of all("[data-show]")) {
  button.addEventListener("click", () => {
    if (button.ariaPressed === "true") return showEverything();
    const { show: finding, subject } = button.dataset;
    showFinding(Number(finding), subject && Number(subject));
    if (!subject) return;
    document.getElementById("map").scrollIntoView();
    selection.focus({ preventScroll: true });
  });
}

for (const summary of all(".finding > summary")) {
  summary.addEventListener("click", () => showFinding(Number(summary.parentElement.dataset.finding)));
}

showEverything();
