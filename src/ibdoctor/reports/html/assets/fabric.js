// The arrays that fabric_map.py wrote, as a graph. A vertex is a switch, or a host with all its adapters.

function readFabric({ nodes: rows, links: numbers, rates, findings, marks: markRows }) {
  const vertices = [];
  const hosts = new Map();
  const nodes = rows.map(([name, tier, detail, lid, guids]) => {
    let vertex = tier ? null : hosts.get(name);
    if (!vertex) vertices.push((vertex = { name, tier, nodes: [], links: [], marks: [] }));
    if (!tier) hosts.set(name, vertex);
    const node = { vertex, detail, lid, guids };
    vertex.nodes.push(node);
    return node;
  });

  const links = [];
  for (let at = 0; at < numbers.length; at += 5) {
    const ends = [0, 2].map((offset) => ({ node: nodes[numbers[at + offset]], port: numbers[at + offset + 1] }));
    const link = { ends, rate: rates[numbers[at + 4]], marks: [] };
    links.push(link);
    for (const end of ends) end.node.vertex.links.push(link);
  }

  const marks = markRows.map(([finding, subject, index, port]) => {
    const node = nodes[index];
    const link = node.vertex.links.find((each) => each.ends.some((end) => end.node === node && end.port === port));
    const [title, severity] = findings[finding - 1];
    const mark = { finding, subject, title, severity, node, port, link };
    node.vertex.marks.push(mark);
    link?.marks.push(mark);
    return mark;
  });
  addAbsentLinks(marks);
  return { vertices, nodes, links, marks };
}

// A finding can name two ends that no cable joins.
function addAbsentLinks(marks) {
  for (const ends of Map.groupBy(marks, (mark) => `${mark.finding} ${mark.subject}`).values()) {
    if (ends.length !== 2 || ends.some((mark) => mark.link)) continue;
    const link = { ends, rate: "no link", marks: ends, isAbsent: true };
    for (const mark of ends) mark.link = link;
  }
}

const vertexAt = (end) => end.node.vertex;
const endsFrom = (vertex, { ends }) => (vertexAt(ends[0]) === vertex ? ends : ends.toReversed());
const peersOf = (vertex) => vertex.links.map((link) => vertexAt(endsFrom(vertex, link)[1]));
const severityOf = ({ marks }) => (marks.some((mark) => mark.severity === "error") ? "error" : marks.length ? "warning" : "");

// Names that start with the query come before those that contain it.
function search({ vertices, nodes }, query) {
  const text = query.trim().toLowerCase();
  const lid = Number(text.match(/^(?:lid\s*)?(0x[0-9a-f]{1,4}|\d{1,5})$/)?.[1]);
  const digits = text.replace(/^(?:[sh]-)?(?:0x)?|:/g, "").slice(-16);
  const isGuid = /^[0-9a-f]{6,}$/.test(digits);
  const byNumber = nodes.filter((node) => (lid && node.lid === lid) || (isGuid && node.guids.includes(digits)));
  const position = (vertex) => vertex.name.toLowerCase().indexOf(text);
  const byName = vertices.filter((vertex) => position(vertex) >= 0);
  byName.sort((a, b) => Math.sign(position(a)) - Math.sign(position(b)) || a.name.length - b.name.length);
  return [...new Set([...byNumber.map((node) => node.vertex), ...byName])];
}
