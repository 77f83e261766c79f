"use strict";
// Names, messages and code come from users. They reach the page only as text nodes.

const report = JSON.parse(document.getElementById("data").textContent);
const rows = [...document.querySelectorAll("#matrix tbody tr")];
const MODES = ["Side by side", "Flip", "Slider", "Heat map"];
// A step out of 255, and its colour. The limits count a pixel from 4 on.
const HEAT = [[0, [12, 12, 20]], [1, [38, 52, 128]], [3, [60, 110, 200]], [4, [235, 150, 40]], [32, [235, 60, 50]], [128, [255, 255, 255]]];
const chosen = { mode: MODES[0], channel: "Colour" };
let flipTimer;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child != null));
  return made;
}

const chip = (kind, text = kind) => element("span", { className: `chip ${kind}` }, text);
const heading = (text) => element("h3", {}, text);
const code = (text) => element("code", {}, text);

function table(titles, body) {
  const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, element("thead", {}, row("th", titles)), element("tbody", {}, body.map((cells) => row("td", cells))));
}

function menu(label, options, value, onChange) {
  const select = element("select", { ariaLabel: label, onchange: () => onChange(select.value) });
  select.append(...options.map((option) => new Option(option, option, false, option === value)));
  return select;
}

async function decode(url) {
  const image = element("img", {});
  await new Promise((onload, onerror) => Object.assign(image, { onload, onerror, src: url }));
  const context = element("canvas", { width: image.width, height: image.height }).getContext("2d");
  context.drawImage(image, 0, 0);
  return context.getImageData(0, 0, image.width, image.height);
}

async function pixels(index) {
  const { colour, alpha } = report.pictures[index];
  const picture = await decode(colour);
  const alphas = alpha && (await decode(alpha)).data;
  for (let at = 0; alphas && at < alphas.length; at += 4) picture.data[at + 3] = alphas[at];
  return picture;
}

function pixelAt({ width, height, data }, x, y) {
  const at = 4 * (y * width + x);
  return x < width && y < height ? [data[at], data[at + 1], data[at + 2], data[at + 3]] : [0, 0, 0, 0];
}

const largestStep = (a, b) => Math.max(...a.map((value, channel) => Math.abs(value - b[channel])));

function shown(picture, x, y) {
  const [r, g, b, a] = pixelAt(picture, x, y);
  return chosen.channel === "Alpha" ? [a, a, a] : [r, g, b];
}

function heat(step) {
  const next = HEAT.findIndex(([limit]) => limit >= step);
  if (next <= 0) return HEAT.at(next)[1];
  const [[low, from], [high, to]] = [HEAT[next - 1], HEAT[next]];
  return from.map((value, channel) => value + ((to[channel] - value) * (step - low)) / (high - low));
}

function paint(canvas, colourAt) {
  const image = new ImageData(canvas.width, canvas.height);
  for (let y = 0; y < canvas.height; y++) {
    for (let x = 0; x < canvas.width; x++) image.data.set([...colourAt(x, y), 255], 4 * (y * canvas.width + x));
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// `sides` has a run, one of its outputs and that output's pixels, for each backend that drew.
function figures(sides, base, other, readout) {
  function canvas({ width, height }) {
    const made = element("canvas", { width, height });
    made.onpointermove = (event) => {
      const box = made.getBoundingClientRect();
      const [x, y] = [((event.clientX - box.left) / box.width) * width, ((event.clientY - box.top) / box.height) * height].map(Math.floor);
      const values = sides.map(({ run, picture }) => {
        const value = pixelAt(picture, x, y);
        const className = largestStep(value, pixelAt(base.picture, x, y)) > 3 ? "differ" : "";
        return element("span", { className }, `${run.backend} ${value.map((number) => `${number}`.padStart(3)).join(" ")}`);
      });
      readout.replaceChildren(element("span", {}, `x ${x}, y ${y}`), ...values);
    };
    return made;
  }
  const name = (side) => element("b", {}, side.run.backend);
  const figure = (content, ...caption) => element("figure", {}, content, element("figcaption", {}, ...caption));
  const plain = (side) => paint(canvas(side.picture), (x, y) => shown(side.picture, x, y));

  if (chosen.mode === "Side by side") {
    const measure = (side) => (side === base ? " baseline" : ` mean ${side.output.difference.mean.toFixed(3)}, at most ${side.output.difference.max}`);
    return sides.map((side) => figure(plain(side), name(side), measure(side)));
  }
  if (chosen.mode === "Flip") {
    const pair = [base, other].map((side) => figure(plain(side), name(side), " (click to flip by hand)"));
    const flip = () => pair.forEach((side) => (side.hidden = !side.hidden));
    pair[1].hidden = true;
    flipTimer = setInterval(flip, 600);
    pair.forEach((side) => (side.onclick = () => (clearInterval(flipTimer), flip())));
    return pair;
  }
  const target = canvas(base.picture);
  if (chosen.mode === "Slider") {
    const slider = element("input", { type: "range", max: target.width, value: target.width >> 1, ariaLabel: "Where the pictures meet" });
    const [left, right] = [base, other].map(plain);
    slider.oninput = () => {
      const context = target.getContext("2d");
      context.drawImage(right, 0, 0);
      context.drawImage(left, 0, 0, slider.valueAsNumber, left.height, 0, 0, slider.valueAsNumber, left.height);
    };
    slider.oninput();
    return [figure([target, slider], name(base), " on the left, ", name(other), " on the right")];
  }
  const ramp = element("span", { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${HEAT.map(([, colour]) => `rgb(${colour})`)})`;
  paint(target, (x, y) => heat(largestStep(pixelAt(base.picture, x, y), pixelAt(other.picture, x, y))));
  return [figure(target, name(other), " against ", name(base), ": equal", ramp, "128 or more. Blue is 1 to 3.")];
}

function viewer(entry) {
  const drew = entry.runs.filter((run) => run.outputs.length);
  if (!drew.length) return null;
  const others = drew.filter((run) => run.backend !== entry.baseline);
  const all = (others.length ? others : drew).flatMap((run) => run.outputs.map((output) => ({ run, output })));
  const worst = all.reduce((a, b) => (b.output.difference.mean > a.output.difference.mean ? b : a));
  let [backend, outputName] = [worst.run.backend, worst.output.name];
  const [controls, stage] = [element("div", { className: "controls" }), element("div", {})];
  const readout = element("p", { id: "readout" }, "Point at a picture for each backend's red, green, blue and alpha.");

  async function update() {
    const sides = await Promise.all(drew.map(async (run) => {
      const output = run.outputs.find(({ name }) => name === outputName);
      return { run, output, picture: await pixels(output.picture) };
    }));
    const side = (name) => sides.find(({ run }) => run.backend === name) ?? sides[0];
    const then = (change) => (value) => (change(value), update());
    const names = drew[0].outputs.map(({ name }) => name);
    const isSingle = chosen.mode !== MODES[0];
    controls.replaceChildren(...[
      ...MODES.map((mode) => element("button", { ariaPressed: `${mode === chosen.mode}`, onclick: then(() => (chosen.mode = mode)) }, mode)),
      isSingle && others.length > 0 && menu("Backend", others.map((run) => run.backend), backend, then((value) => (backend = value))),
      names.length > 1 && menu("Output", names, outputName, then((value) => (outputName = value))),
      menu("Channels", ["Colour", "Alpha"], chosen.channel, then((value) => (chosen.channel = value))),
    ].filter(Boolean));
    clearInterval(flipTimer);
    stage.className = isSingle ? "stage single" : "stage";
    stage.replaceChildren(...figures(sides, side(entry.baseline), side(backend), readout));
  }
  update();
  return [controls, stage, readout];
}

function messages(entry) {
  const message = (className, text) => element("pre", { className: `message ${className}` }, text);
  const alike = new Map();
  for (const run of entry.runs.filter((run) => run.reason)) {
    const text = run.reason + (run.excuse ? `\nExcused: ${run.excuse}` : "");
    alike.set(text, [...(alike.get(text) ?? []), run]);
  }
  return [
    ...[...alike].map(([text, runs]) => message(runs[0].excuse ? "excused" : runs[0].verdict, `${runs.map((run) => run.backend).join(", ")}: ${text}`)),
    ...entry.dead_parameters.map((name) => message("dead", `Dead parameter: ${name} changes nothing.`)),
    ...entry.notes.map((note) => message("excused", `Note: ${note}.`)),
  ];
}

function measures(entry) {
  const body = entry.runs.flatMap(({ backend, adapter, tolerance, outputs }) => outputs.map(({ name, difference, flip }) => [
    [backend, outputs.length > 1 ? element("small", {}, ` ${name}`) : null],
    `${difference.mean.toFixed(3)} / ${tolerance.mean}`,
    `${difference.outliers.toFixed(2)}% / ${tolerance.outliers}%`,
    `${difference.max}`,
    flip.toFixed(4),
    element("small", {}, tolerance.reason ? `${adapter}. Own limits: ${tolerance.reason}` : adapter),
  ]));
  return body.length ? [heading(`Difference from ${entry.baseline}`), table(["Backend", "Mean / limit", "Off by over 3 / limit", "Largest", "FLIP", "Adapter"], body)] : [];
}

function parameters(entry) {
  const backends = entry.runs.map((run) => run.backend).filter((name) => entry.parameters.some(({ effects }) => effects[name]));
  const effect = (found) => (found ? found.signal.mean.toFixed(2) + (found.control.mean ? ` (noise ${found.control.mean.toFixed(2)})` : "") : "");
  const body = entry.parameters.map(({ name, finding, effects }) => [
    code(name), chip(finding, finding === "elsewhere" ? "acts in another case" : finding), ...backends.map((backend) => effect(effects[backend])),
  ]);
  return body.length ? [heading("Mean effect of each parameter, out of 255"), table(["Parameter", "", ...backends], body)] : [];
}

function listings(entry) {
  if (!entry.code.length) return [];
  const text = element("pre", { id: "listing" });
  const choose = (title) => (text.textContent = report.texts[entry.code.find((listing) => listing.title === title).text]);
  choose(entry.code[0].title);
  return [heading("Code"), menu("Code", entry.code.map(({ title }) => title), entry.code[0].title, choose), text];
}

function show(index) {
  const entry = report.cases[index];
  rows.forEach((row, at) => (row.ariaCurrent = at === index ? "true" : null));
  const inputs = Object.entries(entry.inputs).map(([name, value]) => [code(name), code(value.replaceAll(",", ", "))]);
  const parts = [`variant ${entry.variant}`, entry.vertex && `vertex ${entry.vertex}`, entry.fragment && `fragment ${entry.fragment}`];
  const main = document.getElementById("case");
  main.replaceChildren(...[
    element("h2", {}, entry.file, " ", chip(entry.passed && entry.verdict !== "match" ? "excused" : entry.verdict, entry.verdict)),
    element("small", {}, parts.filter(Boolean).join(", ")),
    messages(entry),
    viewer(entry),
    measures(entry),
    parameters(entry),
    entry.command && [heading("Repeat it"), element("pre", { className: "command" }, entry.command)],
    listings(entry),
    inputs.length > 0 && element("details", {}, element("summary", {}, "Uniforms"), table(["Name", "Value"], inputs)),
  ].flat().filter(Boolean));
  main.scrollTop = 0;
}

rows.forEach((row, index) => {
  const output = report.cases[index].runs.find((run) => run.outputs.length)?.outputs[0];
  if (output) row.cells[0].prepend(element("img", { src: report.pictures[output.picture].colour, alt: "" }));
  row.onfocus = row.onclick = () => {
    if (!row.ariaCurrent) show(index);
    history.replaceState(null, "", `#${index + 1}`);
  };
  row.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const visible = rows.filter((row) => !row.hidden);
    visible[visible.indexOf(row) + step]?.focus();
    event.preventDefault();
  };
});

document.getElementById("filter").oninput = ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  rows.forEach((row) => (row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word))));
};

const linked = Number(location.hash.slice(1)) - 1;
if (rows.length) show(linked in rows ? linked : 0);
