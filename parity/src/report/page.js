// The report's data, and the elements that the other scripts build with.
// Names, messages and code come from users. They reach the page only as text nodes.

const report = JSON.parse(document.getElementById("data").textContent);

// Every run of a case, with the author's source if it was drawn. The baseline comes first.
function runsOf({ source, runs, baseline }) {
  const isBaseline = (run) => run.backend === baseline;
  return [source, ...runs].filter(Boolean).sort((a, b) => isBaseline(b) - isBaseline(a));
}

const outputsOf = (entry) => runsOf(entry).flatMap((run) => run.outputs.map((output) => ({ run, output })));

// Children may be nested lists. Those that are `false` or absent are left out.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

const chip = (kind, text = kind) => element("span", { className: `chip ${kind}` }, text);
const heading = (text) => element("h3", {}, text);
const code = (text) => element("code", {}, text);
const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

// On a narrow screen each row's first cell takes a line of its own, so that every column stays in view.
function table(titles, body) {
  const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  const head = element("thead", {}, row("th", titles));
  return element("table", { className: "figures" }, head, element("tbody", {}, body.map((cells) => row("td", cells))));
}

function menu(label, options, value, onChange) {
  const select = element("select", { ariaLabel: label, onchange: () => onChange(select.value) });
  select.append(...options.map((option) => new Option(option, option, false, option === value)));
  return select;
}
