// Places nodes: all repel, edges pull, and the middle draws in. A node that is `placed` stays where it is.

const LENGTH = 95;
const STEPS = 100;
const GOLDEN_ANGLE = 2.39996;

/** This is the hot loop, and typed arrays spare it an allocation for every sum. */
function repel(xs, ys, index, force) {
  let right = 0;
  let down = 0;
  for (let other = 0; other < xs.length; other++) {
    const x = xs[index] - xs[other];
    const y = ys[index] - ys[other];
    const near = (LENGTH * LENGTH) / (x * x * 0.5 + y * y + 1); // labels are wide, so a gap across counts for less
    const push = 0.25 * near + 0.15 * near * near;
    right += x * push;
    down += y * push;
  }
  force.x[index] += right;
  force.y[index] += down;
}

function attract(xs, ys, { from, to, slack }, force) {
  const x = xs[to] - xs[from];
  const y = ys[to] - ys[from];
  const pull = Math.sqrt(x * x + y * y) / slack;
  force.x[from] += x * pull;
  force.y[from] += y * pull;
  force.x[to] -= x * pull;
  force.y[to] -= y * pull;
}

function move(xs, ys, index, force, stride) {
  const scale = Math.min(1, stride / Math.sqrt(force.x[index] ** 2 + force.y[index] ** 2));
  xs[index] += force.x[index] * scale;
  ys[index] += force.y[index] * scale;
}

export function arrange(nodes, edges, origin = { x: 0, y: 0 }) {
  const [xs, ys] = ["x", "y"].map((axis) => Float64Array.from(nodes, (node) => node[axis] - origin[axis]));
  const loose = [...nodes.keys()].filter((index) => !nodes[index].placed);
  const springs = edges
    .filter(({ from, to }) => !from.placed || !to.placed)
    // A hub's edges pull less, or its neighbours would be crushed together.
    .map(({ from, to }) => ({
      from: nodes.indexOf(from),
      to: nodes.indexOf(to),
      slack: 2 * LENGTH * Math.min(from.degree, to.degree),
    }));
  loose.forEach((index, turn) => {
    xs[index] = 30 * Math.sqrt(turn + 1) * Math.cos(turn * GOLDEN_ANGLE);
    ys[index] = 30 * Math.sqrt(turn + 1) * Math.sin(turn * GOLDEN_ANGLE);
  });
  for (let step = 0; step < STEPS && loose.length; step++) {
    const force = { x: xs.map((x) => -x), y: ys.map((y) => -0.6 * y) };
    loose.forEach((index) => repel(xs, ys, index, force));
    springs.forEach((spring) => attract(xs, ys, spring, force));
    const stride = 50 * (1 - step / STEPS) ** 2;
    loose.forEach((index) => move(xs, ys, index, force, stride));
  }
  for (const index of loose)
    Object.assign(nodes[index], { x: origin.x + xs[index], y: origin.y + ys[index], placed: true });
}
