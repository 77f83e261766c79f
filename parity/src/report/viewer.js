// One case's pictures: the controls, the stage that holds the figures, and the values of the marked pixel.
// The controls are made once and changed in place, so that they keep the focus.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// It stays as the reader goes from case to case.
let chosenMode = "Side by side";

// Of a list of `{ run, output }`, the one to look at first.
function gravest(candidates) {
  const rank = ({ run, output }) => [output.is_beyond && !run.excuse, output.is_beyond, output.difference.mean, output.difference.imprecise];
  function isGraver(a, b) {
    const differences = rank(a).map((value, at) => value - rank(b)[at]);
    return differences.find(Boolean) > 0;
  }
  return candidates.reduce((found, candidate) => (isGraver(candidate, found) ? candidate : found));
}

function valueLine(side, base, x, y) {
  const { run, picture } = side;
  const name = element("b", {}, run.backend);
  if (!holds(picture, x, y)) return element("div", {}, name, ` is only ${picture.width} x ${picture.height}`);
  const steps = stepsAt(base.picture, picture, x, y);
  const limit = picture.texels && base.picture.texels ? 0 : OUTLIER_STEP;
  const values = valuesAt(picture, x, y).map((value, channel) => [
    " ", element("span", { className: steps[channel] > limit ? "differ" : "" }, hasFloats(picture) ? floatText(value) : `${value}`),
  ]);
  return element("div", {}, name, values, !picture.texels && base.picture.texels && " of 255");
}

class Viewer {
  // `onOutput` hears the name of each output that is shown.
  constructor(entry, onOutput) {
    Object.assign(this, { entry, onOutput, outputs: outputsOf(entry) });
    this.buttons = [...MODES.keys()].map((mode) => element("button", { onclick: () => this.choose(mode) }, mode));
    this.backendMenu = menu("Backend", [], null, () => this.compare());
    this.channelMenu = menu("Channels", [], null, () => this.draw());

    const names = [...new Set(this.outputs.map(({ output }) => output.name))];
    const first = gravest(this.outputs).output.name;
    this.outputMenu = menu("Output", names, first, () => this.load());
    this.outputMenu.hidden = names.length === 1;
    const failing = new Set(this.outputs.filter(({ output }) => output.is_beyond).map(({ output }) => output.name));
    for (const option of this.outputMenu.options) option.text += failing.has(option.value) ? " (differs)" : "";

    this.stage = element("div", { className: "stage", tabIndex: 0, role: "group", ariaLabel: "Pictures. The arrow keys move the marked pixel." });
    this.stage.onpointerdown = this.stage.onpointermove = (event) => this.point(event);
    this.stage.onkeydown = (event) => this.step(event);
    this.readout = element("div", { id: "readout" });
    const modes = element("div", { className: "modes", role: "group", ariaLabel: "How to compare" }, this.buttons);
    const controls = element("div", { className: "controls" }, modes, this.outputMenu, this.backendMenu, this.channelMenu);
    this.parts = [controls, element("div", { className: "pictures" }, this.stage, this.readout)];
    this.load();
  }

  async load() {
    const name = this.outputMenu.value;
    this.stage.ariaBusy = "true";
    const wanted = this.outputs.filter(({ output }) => output.name === name);
    const pictures = await decodePictures(wanted.map(({ output }) => output));
    // The reader may have gone on while they were decoded.
    if (name !== this.outputMenu.value || !this.stage.isConnected) return;

    const sides = wanted.map((side, at) => ({ ...side, picture: pictures[at] }));
    this.sides = sides;
    this.base = sides[0];
    this.size = sizeOf(pictures);
    this.views = channelViews(pictures);
    const others = sides.length > 1 ? sides.slice(1) : sides;
    this.backendMenu.replaceChildren(...others.map(({ run }) => new Option(run.backend, run.backend)));
    this.backendMenu.value = gravest(others).run.backend;
    this.channelMenu.replaceChildren(...[...this.views.keys()].map((view) => new Option(view)));
    this.onOutput(name);
    this.compare();
    this.stage.ariaBusy = null;
  }

  // Starts where the chosen backend differs most, in channels that show it.
  compare() {
    this.other = this.sides.find(({ run }) => run.backend === this.backendMenu.value);
    this.marked = worstPixel(this.base.picture, this.other.picture);
    this.channelMenu.value = tellingView(this.views, this.base.picture, this.other.picture, this.marked);
    this.draw();
  }

  choose(mode) {
    chosenMode = mode;
    if (this.sides) this.draw();
  }

  draw() {
    const { sides, base, other, size, stage } = this;
    const figuresOf = MODES.get(chosenMode);
    this.buttons.forEach((button) => (button.ariaPressed = `${button.textContent === chosenMode}`));
    this.backendMenu.hidden = figuresOf === sideBySide;
    this.channelMenu.hidden = figuresOf === heatMap;
    const figures = figuresOf({ sides, base, other, size, colourOf: this.views.get(this.channelMenu.value) });
    const columns = figures.length === 4 ? 2 : Math.min(figures.length, 3);
    const properties = { width: size.width, height: size.height, columns, rows: Math.ceil(figures.length / columns) };
    for (const [name, value] of Object.entries(properties)) stage.style.setProperty(`--${name}`, value);
    stage.replaceChildren(...figures);
    this.mark(this.marked.x, this.marked.y);
  }

  point({ target, clientX, clientY }) {
    if (!(target instanceof HTMLCanvasElement)) return;
    const box = target.getBoundingClientRect();
    this.mark(((clientX - box.left) / box.width) * target.width, ((clientY - box.top) / box.height) * target.height);
  }

  step(event) {
    const arrow = ARROWS[event.key];
    if (!arrow || event.target !== this.stage || !this.marked || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const stride = event.shiftKey ? 10 : 1;
    this.mark(this.marked.x + stride * arrow[0], this.marked.y + stride * arrow[1]);
  }

  // A finger that is dragged off a picture goes on sending its place, which is brought back inside.
  mark(wantedX, wantedY) {
    const inside = (value, count) => Math.min(Math.max(Math.floor(value), 0), count - 1);
    const [x, y] = [inside(wantedX, this.size.width), inside(wantedY, this.size.height)];
    this.marked = { x, y };
    this.stage.style.setProperty("--x", x);
    this.stage.style.setProperty("--y", y);
    const lineOf = (run) => {
      const side = this.sides.find((side) => side.run === run);
      return side ? valueLine(side, this.base, x, y) : element("div", {}, element("b", {}, run.backend), " did not draw this");
    };
    const place = element("p", {}, element("b", {}, `x ${x}, y ${y}`), " Point, tap or use the arrow keys.");
    this.readout.classList.toggle("exact", this.sides.some(({ picture }) => picture.texels));
    this.readout.replaceChildren(place, ...runsOf(this.entry).map(lineOf));
  }
}
