// The drawing of entities and relationships, which grows as entities are opened.

import { h, svg } from "../dom.js";
import { iconButton } from "../parts.js";
import { camera } from "./camera.js";
import { arrange } from "./layout.js";

const LABEL_CHARS = 22;

function drawNode(node, onOpen) {
  const radius = 7 + Math.min(Math.sqrt(node.mentions) * 2.4, 15);
  const label = node.label.length > LABEL_CHARS ? `${node.label.slice(0, LABEL_CHARS - 1)}…` : node.label;
  return svg(
    node.untrusted ? "g.node.untrusted" : "g.node",
    {
      "data-kind": node.kind,
      "aria-label": node.label,
      role: "button",
      tabindex: 0,
      transform: `translate(${node.x} ${node.y})`,
      onclick: () => onOpen(node.id),
      onkeydown: (event) => [" ", "Enter"].includes(event.key) && (event.preventDefault(), onOpen(node.id)),
    },
    svg("circle", { r: radius }),
    svg("text", { y: radius + 3 }, label),
  );
}

const drawEdge = ({ from, to, relation, current }) =>
  svg(
    current ? "g.edge" : "g.edge.past",
    svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }),
    svg("text", { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 }, relation.slice(0, LABEL_CHARS)),
  );

export function picture(onOpen) {
  const [nodes, edges] = [new Map(), new Map()];
  const [lines, dots] = [svg("g", { "aria-hidden": "true" }), svg("g")];
  const scene = svg("g.scene", lines, dots);
  const label = "Entity graph. Arrow keys pan, plus and minus zoom, Tab moves through entities and Enter opens one.";
  const frame = h(
    ".frame",
    { tabindex: 0, role: "group", "aria-label": label },
    svg("svg", svg("svg", { x: "50%", y: "50%" }, scene)),
  );
  const view = camera(frame, scene);
  const fit = () => view.fit([...nodes.values()]);
  let chosen;

  function add(entities, facts, around) {
    for (const entity of entities) if (!nodes.has(entity.id)) nodes.set(entity.id, { ...entity, degree: 0 });
    for (const { subject, object, relation, current } of facts) {
      const [from, to, key] = [nodes.get(subject), nodes.get(object), [subject, object].sort().join()];
      if (!from || !to || from === to || edges.has(key)) continue;
      edges.set(key, { from, to, relation, current });
      from.degree++;
      to.degree++;
    }
    const centre = nodes.get(around);
    arrange([...nodes.values()], [...edges.values()], centre?.placed ? centre : undefined);
    for (const edge of edges.values()) edge.element ??= lines.appendChild(drawEdge(edge));
    for (const node of nodes.values()) {
      if (node.element) continue;
      node.element = dots.appendChild(drawNode(node, onOpen));
      node.element.addEventListener("keyup", () => view.reveal(node));
    }
  }

  /** Brings out an entity and its neighbours; with no id, all are alike again. */
  function choose(id) {
    const centre = nodes.get(id);
    const near = new Set(centre && [centre]);
    for (const { from, to, element } of edges.values()) {
      if (element.classList.toggle("near", from === centre || to === centre)) near.add(from).add(to);
    }
    for (const node of nodes.values()) {
      node.element.classList.toggle("near", near.has(node));
      node.element.classList.toggle("chosen", node === centre);
    }
    scene.classList.toggle("focused", Boolean(centre));
    chosen = centre && [...near];
    view.fit(chosen ?? [...nodes.values()]);
  }

  new ResizeObserver(() => view.fit(chosen ?? [...nodes.values()])).observe(frame);
  const zooms = h(
    ".zooms",
    iconButton("plus", "Zoom in", () => view.zoom(1.3)),
    iconButton("minus", "Zoom out", () => view.zoom(1 / 1.3)),
    iconButton("fit", "Show all", fit),
  );
  return { element: h(".card.picture", frame, zooms), add, choose };
}
