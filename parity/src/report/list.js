// The list of cases, and which one is open. It starts the page.
// The list is one tab stop. The arrow keys go through it, and a row never opens just because it has the focus.

const rows = [...document.querySelectorAll("#matrix tbody tr")];
const [list, filter, found, main] = ["list", "filter", "found", "case"].map((id) => document.getElementById(id));
let openRow;

const shownRows = () => rows.filter((row) => !row.hidden);
const tabStop = () => (openRow?.hidden ? shownRows()[0] : openRow);

function placeTabStop() {
  const stop = tabStop();
  rows.forEach((row) => (row.tabIndex = row === stop ? 0 : -1));
}

function openCase(row) {
  if (row === openRow) return;
  if (openRow) openRow.ariaCurrent = null;
  openRow = row;
  row.ariaCurrent = "true";
  placeTabStop();
  main.replaceChildren(caseView(report.cases[rows.indexOf(row)]));
  main.scrollTop = 0;
}

function chooseRow(row) {
  openCase(row);
  history.replaceState(null, "", `#${rows.indexOf(row) + 1}`);
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

// On a narrow screen the case lies under the list.
const revealCase = () => main.scrollIntoView({ block: "start" });

// Scrolls the list alone, and not the page round it.
function centreRow(row) {
  const [outer, inner] = [list, row].map((node) => node.getBoundingClientRect());
  list.scrollTop += inner.top - outer.top - (outer.height - inner.height) / 2;
}

function applyFilter() {
  const query = filter.value.trim();
  const { hits, notes } = search(query);
  rows.forEach((row, at) => (row.hidden = !hits[at]));
  const count = shownRows().length;
  const none = `No case has “${query}” in its path, variant, entry points, parameters, backends or verdict.`;
  found.textContent = query && (count ? [`${count} of ${counted(rows.length, "case")}.`, ...notes].join(" ") : none);
  placeTabStop();
  list.scrollTop = 0;
  if (!query && openRow) centreRow(openRow);
}

function followLink() {
  const row = rows[Number(location.hash.slice(1)) - 1] ?? openRow ?? rows[0];
  if (!row) return;
  if (row.hidden) {
    filter.value = "";
    applyFilter();
  }
  openCase(row);
  centreRow(row);
}

rows.forEach((row, index) => {
  const outputs = outputsOf(report.cases[index]);
  if (outputs.length) row.cells[0].prepend(element("img", { src: pngUrl(report.pictures[outputs[0].output.picture].colour), alt: "", loading: "lazy" }));
  row.onclick = () => {
    chooseRow(row);
    revealCase();
  };
  row.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const shown = shownRows();
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity, Enter: 0, " ": 0 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    chooseRow(shown[Math.min(Math.max(shown.indexOf(row) + step, 0), shown.length - 1)]);
    if (step === 0) revealCase();
  };
});

filter.oninput = applyFilter;
filter.onkeydown = (event) => {
  if (!["Enter", "ArrowDown"].includes(event.key) || event.isComposing || !tabStop()) return;
  event.preventDefault();
  chooseRow(tabStop());
};
addEventListener("hashchange", followLink);
followLink();
