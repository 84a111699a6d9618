// Places nodes: all repel, edges pull, and the middle draws in. A node that is `placed` stays where it is.

const LENGTH = 95;
const STEPS = 160;
const GOLDEN_ANGLE = 2.39996;

export function arrange(nodes, edges, origin = { x: 0, y: 0 }) {
  const loose = nodes.filter((node) => !node.placed);
  loose.forEach((node, index) => {
    const radius = 30 * Math.sqrt(index + 1);
    node.x = origin.x + radius * Math.cos(index * GOLDEN_ANGLE);
    node.y = origin.y + radius * Math.sin(index * GOLDEN_ANGLE);
  });
  for (let step = 0; step < STEPS && loose.length; step++) {
    for (const node of loose) {
      node.dx = (origin.x - node.x) * 0.6;
      node.dy = (origin.y - node.y) * 0.6;
      for (const other of nodes) {
        const x = node.x - other.x;
        const y = node.y - other.y;
        const push = (LENGTH * LENGTH * 0.5) / (x * x + y * y + 1);
        node.dx += x * push;
        node.dy += y * push;
      }
    }
    for (const { from, to } of edges) {
      const x = to.x - from.x;
      const y = to.y - from.y;
      // A hub's edges pull less, or its neighbours would be crushed together.
      const pull = Math.hypot(x, y) / LENGTH / Math.min(from.degree, to.degree);
      from.dx += x * pull;
      from.dy += y * pull;
      to.dx -= x * pull;
      to.dy -= y * pull;
    }
    const stride = 40 * (1 - step / STEPS) ** 2;
    for (const node of loose) {
      const scale = Math.min(1, stride / Math.hypot(node.dx, node.dy) || 0);
      node.x += node.dx * scale;
      node.y += node.dy * scale;
    }
  }
  for (const node of loose) node.placed = true;
}
