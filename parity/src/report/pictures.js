// Pictures as numbers: decoding them, how far apart two are, and the colours that show it.
// A picture is `{ width, height, bytes, texels }`, and `texels` is `{ kind, channels, numbers }` if they were kept.

// The limits count a pixel that is off by more steps than this.
const OUTLIER_STEP = 3;
const LARGEST_STEP = 255;
// A step out of 255, and its colour.
const HEAT = [[0, [12, 12, 20]], [1, [45, 85, 200]], [3, [90, 160, 240]], [4, [235, 150, 40]], [32, [235, 60, 50]], [128, [255, 255, 255]]];
const NOT_FINITE = [255, 0, 255];

async function decodePng(base64) {
  const image = element("img", {});
  await new Promise((onload, onerror) => Object.assign(image, { onload, onerror, src: pngUrl(base64) }));
  const context = element("canvas", { width: image.width, height: image.height }).getContext("2d");
  context.drawImage(image, 0, 0);
  return context.getImageData(0, 0, image.width, image.height);
}

const pngUrl = (base64) => `data:image/png;base64,${base64}`;

// Undoes `packed_texels` of html.rs.
async function decodeTexels({ kind, channels, packed }) {
  const compressed = new Blob([Uint8Array.from(atob(packed), (character) => character.charCodeAt(0))]);
  const planes = new Uint8Array(await new Response(compressed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  const words = new Uint32Array(planes.length / 4);
  const count = words.length / channels;
  for (let channel = 0; channel < channels; channel++) {
    for (let at = 0, word = 0; at < count; at++) {
      const byte = (index) => planes[(4 * channel + index) * count + at] << (8 * index);
      word = (word + (byte(0) | byte(1) | byte(2) | byte(3))) | 0;
      words[at * channels + channel] = word;
    }
  }
  const Numbers = { i32: Int32Array, u32: Uint32Array }[kind] ?? Float32Array;
  return { kind, channels, numbers: new Numbers(words.buffer) };
}

async function decodePicture(output) {
  const { colour, alpha } = report.pictures[output.picture];
  const { width, height, data: bytes } = await decodePng(colour);
  const alphas = alpha && (await decodePng(alpha)).data;
  for (let at = 0; alphas && at < alphas.length; at += 4) bytes[at + 3] = alphas[at];
  return { width, height, bytes, texels: output.texels == null ? null : await decodeTexels(report.texels[output.texels]) };
}

// Outputs that are alike get one and the same picture, so that it is decoded and painted once.
function decodePictures(outputs) {
  const decoded = new Map();
  return Promise.all(outputs.map((output) => {
    const key = `${output.picture} ${output.texels}`;
    if (!decoded.has(key)) decoded.set(key, decodePicture(output));
    return decoded.get(key);
  }));
}

const holds = (picture, x, y) => x < picture.width && y < picture.height;
const hasFloats = (picture) => picture.texels?.numbers instanceof Float32Array;

// The 8-bit pixel, or with `exact` the texels.
function valuesAt(picture, x, y, exact = Boolean(picture.texels)) {
  const [all, count] = exact ? [picture.texels.numbers, picture.texels.channels] : [picture.bytes, 4];
  const first = count * (y * picture.width + x);
  const values = [];
  for (let channel = 0; channel < count; channel++) values.push(all[first + channel]);
  return values;
}

// The shortest text that stands for this `f32` and no other.
function floatText(value) {
  for (let digits = 1; digits <= 9 && Number.isFinite(value); digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return Math.abs(rounded) >= 1e9 ? rounded.toExponential() : `${rounded}`;
  }
  return `${value}`;
}

// As measure.rs has it, but whatever is beyond rounding is at least 1, so that it shows.
function floatStep(a, b, kind) {
  if (!Number.isFinite(a) || !Number.isFinite(b)) return Number.isFinite(a) === Number.isFinite(b) ? 0 : LARGEST_STEP;
  const [distance, size] = [Math.abs(a - b), Math.max(Math.abs(a), Math.abs(b))];
  if (distance <= size * (kind === "f16" ? 2e-3 : 2e-5)) return 0;
  return Math.min(Math.max((LARGEST_STEP * distance) / Math.max(1, size), 1), LARGEST_STEP);
}

// How far each of `other`'s channels is from `base`'s. Texels count if both have them.
function stepsAt(base, other, x, y) {
  const [inBase, inOther] = [holds(base, x, y), holds(other, x, y)];
  if (!inBase || !inOther) return Array(4).fill(inBase === inOther ? 0 : LARGEST_STEP);
  const exact = Boolean(base.texels && other.texels);
  const expected = valuesAt(base, x, y, exact);
  return valuesAt(other, x, y, exact).map((value, channel) => {
    if (!exact) return Math.abs(value - expected[channel]);
    if (hasFloats(base) && hasFloats(other)) return floatStep(value, expected[channel], other.texels.kind);
    return value === expected[channel] ? 0 : LARGEST_STEP;
  });
}

const largestStepAt = (base, other, x, y) => stepsAt(base, other, x, y).reduce((a, b) => Math.max(a, b));

const sizeOf = (pictures) => ({
  width: Math.max(...pictures.map(({ width }) => width)),
  height: Math.max(...pictures.map(({ height }) => height)),
});

// Of the pixels that differ most, the one nearest to the middle.
function worstPixel(base, other) {
  const { width, height } = sizeOf([base, other]);
  if (base === other) return { x: width >> 1, y: height >> 1 };
  let worst = { step: -1 };
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const step = largestStepAt(base, other, x, y);
      const distance = Math.abs(x - (width >> 1)) + Math.abs(y - (height >> 1));
      if (step > worst.step || (step === worst.step && distance < worst.distance)) worst = { x, y, step, distance };
    }
  }
  return worst;
}

function heatColour(step) {
  const next = HEAT.findIndex(([limit]) => limit >= step);
  if (next <= 0) return HEAT.at(next)[1];
  const [[low, from], [high, to]] = [HEAT[next - 1], HEAT[next]];
  return from.map((value, channel) => value + ((to[channel] - value) * (step - low)) / (high - low));
}

// For each channel, the least and the greatest finite float of any of the pictures.
function floatRanges(pictures) {
  const ranges = Array.from({ length: 4 }, () => [Infinity, -Infinity]);
  for (const { texels } of new Set(pictures.filter(hasFloats))) {
    texels.numbers.forEach((value, at) => {
      if (!Number.isFinite(value)) return;
      const range = ranges[at % texels.channels];
      range[0] = Math.min(range[0], value);
      range[1] = Math.max(range[1], value);
    });
  }
  return ranges;
}

// The ways to show these pictures, by name. Each gives the colour of a picture's pixel.
// Floats outside 0 to 1, or close together, look alike in 8 bits. So each channel can be stretched over its range.
function channelViews(pictures) {
  const ranges = floatRanges(pictures);
  const plain = (channels) => ({ bytes, width }, x, y) => channels.map((channel) => bytes[4 * (y * width + x) + channel]);
  function stretch(value, channel) {
    const [low, high] = ranges[channel];
    return 255 * (high > low ? (value - low) / (high - low) : Math.min(Math.max(value, 0), 1));
  }
  const stretched = (channels) => (picture, x, y) => {
    if (!hasFloats(picture)) return plain(channels)(picture, x, y);
    const values = valuesAt(picture, x, y);
    if (!values.every(Number.isFinite)) return NOT_FINITE;
    const shown = values.length === 1 ? [0, 0, 0] : channels;
    return shown.map((channel) => (channel < values.length ? stretch(values[channel], channel) : 0));
  };
  const [colour, alpha] = [[0, 1, 2], [3, 3, 3]];
  const floats = pictures.filter(hasFloats);
  const views = new Map([["Colour", plain(colour)], ["Alpha", plain(alpha)]]);
  if (floats.length) views.set("Colour, stretched", stretched(colour));
  if (floats.some(({ texels }) => texels.channels === 4)) views.set("Alpha, stretched", stretched(alpha));
  return views;
}

// The name of the first view in which the two can be told apart at this pixel.
function tellingView(views, base, other, { x, y }) {
  const tells = (view) => view(base, x, y).some((value, channel) => Math.abs(value - view(other, x, y)[channel]) > OUTLIER_STEP);
  const found = holds(base, x, y) && holds(other, x, y) && [...views].find(([, view]) => tells(view));
  return found ? found[0] : "Colour";
}

// Where `colourAt` gives nothing, it stays clear.
function imageFrom({ width, height }, colourAt) {
  const image = new ImageData(width, height);
  const { data } = image;
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += 4) {
      const colour = colourAt(x, y);
      if (!colour) continue;
      for (let channel = 0; channel < 3; channel++) data[at + channel] = colour[channel];
      data[at + 3] = 255;
    }
  }
  return image;
}

function canvasOf(image) {
  const canvas = element("canvas", { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
