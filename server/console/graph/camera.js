// Panning and zooming: by dragging, the wheel, a pinch and the keyboard.

const STEP = 60;
const KEYS = { ArrowLeft: [STEP, 0], ArrowRight: [-STEP, 0], ArrowUp: [0, STEP], ArrowDown: [0, -STEP] };
const ZOOM_KEYS = { "+": 1.25, "=": 1.25, "-": 0.8 };
const MARGIN = 130;
const SLIP = 5; // how far a click may move before it is a drag

/** (x, y) is where the scene's origin is, in pixels from the middle of the frame. */
export function camera(frame, scene) {
  let [x, y, scale] = [0, 0, 1];
  const pointers = new Map();

  function pan(right, down) {
    x += right;
    y += down;
    scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    scene.style.setProperty("--zoom", scale);
  }

  function zoom(factor, at = [0, 0]) {
    const change = Math.min(Math.max(scale * factor, 0.15), 4) / scale;
    scale *= change;
    pan((x - at[0]) * (change - 1), (y - at[1]) * (change - 1));
  }

  function fit(nodes) {
    const [xs, ys] = [nodes.map((node) => node.x), nodes.map((node) => node.y)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    scale =
      Math.min(frame.clientWidth / (right - left + MARGIN), frame.clientHeight / (bottom - top + MARGIN), 1.3) || 1;
    [x, y] = [(-scale * (left + right)) / 2, (-scale * (top + bottom)) / 2];
    pan(0, 0);
  }

  function reveal(node) {
    const [across, down] = [x + node.x * scale, y + node.y * scale];
    if (Math.abs(across) > frame.clientWidth / 2 - 20 || Math.abs(down) > frame.clientHeight / 2 - 20)
      pan(-across, -down);
  }

  function place({ clientX, clientY }) {
    const box = frame.getBoundingClientRect();
    return [clientX - box.x - box.width / 2, clientY - box.y - box.height / 2];
  }

  frame.addEventListener("pointerdown", (event) => event.button === 0 && pointers.set(event.pointerId, place(event)));
  for (const kind of ["pointerup", "pointercancel", "pointerleave"])
    frame.addEventListener(kind, (event) => pointers.delete(event.pointerId));
  frame.addEventListener("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), place(event)];
    if (!before) return;
    if (!frame.hasPointerCapture(event.pointerId) && Math.hypot(now[0] - before[0], now[1] - before[1]) < SLIP) return;
    frame.setPointerCapture(event.pointerId); // so the drag goes on outside the frame, and opens no entity as it ends
    pointers.set(event.pointerId, now);
    const other = [...pointers.values()].find((point) => point !== now);
    const gap = (point) => Math.hypot(point[0] - other[0], point[1] - other[1]) || 1;
    if (other) zoom(gap(now) / gap(before), other);
    else pan(now[0] - before[0], now[1] - before[1]);
  });
  frame.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      zoom(Math.exp(-event.deltaY / 400), place(event));
    },
    { passive: false },
  );
  frame.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (KEYS[event.key]) pan(...KEYS[event.key]);
    else if (ZOOM_KEYS[event.key]) zoom(ZOOM_KEYS[event.key]);
    else return;
    event.preventDefault();
  });

  return { zoom, fit, reveal };
}
