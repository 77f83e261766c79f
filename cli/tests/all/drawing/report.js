// Uses the report as a reader would, and writes what it saw into the page.
(async () => {
  const seen = { errors: [] };
  addEventListener("error", (event) => seen.errors.push(event.message));
  addEventListener("unhandledrejection", (event) => seen.errors.push(`${event.reason}`));
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const visible = () => all(".stage figure:not([hidden]) canvas");
  const colour = (canvas) => [...canvas.getContext("2d").getImageData(3, 2, 1, 1).data.slice(0, 3)];
  async function until(holds) {
    for (let tries = 0; !holds(); tries++) {
      if (tries > 20000) throw new Error(`never: ${holds}`);
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
  }
  async function choose(mode) {
    all("button").find((button) => button.textContent === mode).click();
    await until(() => texts("button[aria-pressed=true]")[0] === mode);
  }
  function enter(field, value, event) {
    field.value = value;
    field.dispatchEvent(new Event(event));
  }

  try {
    await until(() => visible().length);
    seen.matrix = all("#matrix tr").map((row) => [...row.cells].slice(1).map((cell) => cell.textContent));
    seen.heading = texts("h2")[0];
    seen.sideBySide = visible().map(colour);

    const [canvas] = visible();
    const box = canvas.getBoundingClientRect();
    const [clientX, clientY] = [box.left + (3.5 * box.width) / canvas.width, box.top + (2.5 * box.height) / canvas.height];
    canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
    seen.readout = texts("#readout span");

    await choose("Flip");
    const [first] = visible();
    await until(() => visible()[0] !== first);
    seen.flip = [first, ...visible()].map(colour);

    await choose("Slider");
    seen.slider = [4, 3].map((edge) => (enter(all("input[type=range]")[0], edge, "input"), colour(visible()[0])));

    await choose("Heat map");
    seen.heat = colour(visible()[0]);

    enter(all("#filter")[0], "shade", "input");
    seen.filtered = all("#matrix tbody tr").map((row) => row.hidden);
    all("#matrix tbody tr")[1].click();
    await until(() => visible()[0]?.width === 144);
    seen.command = texts(".command")[0];
    seen.code = ["WGSL", "shade glsl100"].map((title) => (enter(all("select[aria-label=Code]")[0], title, "change"), texts("#listing")[0]));
  } catch (error) {
    seen.errors.push(error.stack);
  }
  seen.title = document.title;
  document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(seen);
})();
