// The four ways to compare pictures.
// Each takes a comparison: `sides` has `{ run, output, picture }` for every run with this output, `base` and `other`
// are two of them, `size` holds them all, and `colourOf` gives a picture's pixel as it is to be shown.

const FLIP_MILLISECONDS = 600;

const sideName = (side) => element("b", {}, side.run.backend);
const imageOf = ({ size, colourOf }, picture) => imageFrom(size, (x, y) => holds(picture, x, y) && colourOf(picture, x, y));
const paintSide = (comparison, { picture }) => canvasOf(imageOf(comparison, picture));

function figure(caption, canvas, control) {
  const frame = element("div", { className: "frame" }, canvas, element("span", { className: "marker" }));
  const room = element("div", { className: "room" }, element("div", { className: "fitted" }, frame, control));
  return element("figure", { className: control ? "with-control" : "" }, element("figcaption", {}, caption), room);
}

function sideBySide(comparison) {
  const { sides, base } = comparison;
  const distinct = new Set(sides.map(({ picture }) => picture));
  const images = new Map([...distinct].map((picture) => [picture, imageOf(comparison, picture)]));
  return sides.map((side) => {
    const { difference, is_beyond } = side.output;
    const measure = side === base ? " baseline" : ` mean ${difference.mean.toFixed(3)}, max ${difference.max}`;
    const caption = element("span", { className: is_beyond ? "differ" : "" }, sideName(side), measure);
    return figure(caption, canvasOf(images.get(side.picture)));
  });
}

function flip(comparison) {
  const pair = [comparison.base, comparison.other].map((side) => ({ side, painted: paintSide(comparison, side) }));
  const [canvas, name] = [element("canvas", comparison.size), element("b", {})];
  function showFirst() {
    const context = canvas.getContext("2d");
    context.reset();
    context.drawImage(pair[0].painted, 0, 0);
    name.textContent = pair[0].side.run.backend;
  }
  function turn() {
    pair.reverse();
    showFirst();
  }
  showFirst();
  const timer = setInterval(() => (canvas.isConnected ? turn() : clearInterval(timer)), FLIP_MILLISECONDS);
  if (matchMedia("(prefers-reduced-motion)").matches) clearInterval(timer);
  function turnByHand() {
    clearInterval(timer);
    turn();
  }
  return [figure(["Showing ", name], canvas, element("button", { onclick: turnByHand }, "Flip by hand"))];
}

function slider(comparison) {
  const { base, other, size } = comparison;
  const [left, right] = [base, other].map((side) => paintSide(comparison, side));
  const canvas = element("canvas", size);
  const range = element("input", { type: "range", max: size.width, value: size.width >> 1, ariaLabel: "Where the pictures meet" });
  const made = figure([sideName(base), " on the left, ", sideName(other), " on the right"], canvas, range);
  const divider = made.querySelector(".frame").appendChild(element("span", { className: "divider" }));
  range.oninput = () => {
    const [context, edge] = [canvas.getContext("2d"), range.valueAsNumber];
    context.reset();
    context.drawImage(right, 0, 0);
    context.clearRect(0, 0, edge, size.height);
    context.drawImage(left, 0, 0, edge, size.height, 0, 0, edge, size.height);
    divider.style.left = `${(100 * edge) / size.width}%`;
  };
  canvas.onpointermove = (event) => {
    if (!event.buttons) return;
    range.value = (size.width * event.offsetX) / canvas.clientWidth;
    range.oninput();
  };
  range.oninput();
  return [made];
}

function heatMap({ base, other, size }) {
  function key(step, text) {
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = `rgb(${heatColour(step)})`;
    return element("span", { className: "key" }, swatch, text);
  }
  const legend = [key(0, "equal"), key(1, "up to 3"), key(4, "4"), key(32, "32"), key(128, "128 or more")];
  const canvas = canvasOf(imageFrom(size, (x, y) => heatColour(largestStepAt(base.picture, other.picture, x, y))));
  return [figure([sideName(other), " against ", sideName(base), ", in steps of 1/255: ", legend], canvas)];
}

const MODES = new Map([["Side by side", sideBySide], ["Flip", flip], ["Slider", slider], ["Heat map", heatMap]]);
