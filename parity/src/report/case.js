// All that the page says of one case: why it failed, its pictures, its figures, its lines and its code.

const FINDINGS = { elsewhere: "acts in another case", not_reached: "not reached" };
const findingText = (finding) => FINDINGS[finding] ?? finding;
const parametersFound = (entry, wanted) => entry.parameters.filter(({ finding }) => finding === wanted).map(({ name }) => name);

function title(entry) {
  const { file, variant, vertex, fragment, compute, verdict, passed, compared, coverage } = entry;
  const facts = [
    `variant ${variant}`,
    vertex && `vertex ${vertex}`,
    fragment && `fragment ${fragment}`,
    compute && `compute ${compute}`,
    compared > 1 && `${compared} sets of inputs compared`,
    coverage?.lines && `${reachedPercent(coverage)}% of lines reached`,
  ];
  const badge = passed && verdict !== "match" ? chip("excused", `${verdict}, excused`) : chip(verdict);
  return element("div", {}, element("h2", {}, file, " ", badge), element("small", {}, facts.filter(Boolean).join(", ")));
}

function messages(entry) {
  const message = (className, text) => element("p", { className: `message ${className}` }, text);
  const alike = new Map();
  for (const run of runsOf(entry).filter((run) => run.reason)) {
    const text = run.reason + (run.excuse ? `\nExcused: ${run.excuse}` : "");
    alike.set(text, [...(alike.get(text) ?? []), run]);
  }
  const reasons = [...alike].sort(([, [a]], [, [b]]) => Boolean(a.excuse) - Boolean(b.excuse));
  const [dead, notReached] = ["dead", "not_reached"].map((finding) => parametersFound(entry, finding));
  return element("div", { className: "messages" }, [
    reasons.map(([text, runs]) => message(runs[0].excuse ? "excused" : runs[0].verdict, `${runs.map((run) => run.backend).join(", ")}: ${text}`)),
    dead.length > 0 && message("dead", `Dead, changing nothing: ${dead.join(", ")}.`),
    notReached.length > 0 && message("not_reached", `Not reached: ${notReached.join(", ")}. Read by the shader, but never seen to act, which is no failure.`),
    entry.notes.map((note) => message("excused", `Note: ${note}.`)),
  ]);
}

function measures(entry, outputName) {
  // A single pixel can fail a case, so a share that is not 0 never reads as 0.
  const percent = (share) => `${(share && Math.max(share, 0.01)).toFixed(2)}%`;
  const compared = outputsOf(entry).filter(({ output }) => output.name === outputName);
  const body = compared.map(({ run: { backend, adapter, tolerance }, output: { difference, flip, is_beyond } }) => {
    const limits = `Own limits of ${tolerance.mean} and ${tolerance.outliers}%: ${tolerance.reason}`;
    const name = element("b", { className: is_beyond ? "differ" : "" }, backend);
    const first = [name, " ", element("small", {}, [adapter, tolerance.reason && limits].filter(Boolean).join(". "))];
    if (backend === entry.baseline) return [first, "baseline", ...Array(6).fill("")];
    const { mean, max, outliers, object, stray, imprecise } = difference;
    return [first, mean.toFixed(3), `${max}`, ...[outliers, object, stray, imprecise].map(percent), flip.toFixed(4)];
  });
  const key = `Mean and largest are steps of 1/255. Outliers are the pixels off by more than ${OUTLIER_STEP} steps, and object is the same pixels as a share
    of the object. Stray is the share of the object that is far off in a smooth region, and imprecise the share whose floats are off by
    more than rounding. Unless a backend has its own limits, they are 0.5 for the mean, 0.5% for outliers, 10% for the object, and
    0 for stray and imprecise. FLIP says how visible the difference is, from 0 to 1, and decides nothing.`;
  return [
    heading(["Difference from ", code(entry.baseline), " in ", code(outputName)]),
    table(["Backend", "Mean", "Largest", "Outliers", "Object", "Stray", "Imprecise", "FLIP"], body),
    element("p", {}, element("small", {}, key)),
  ];
}

function parameters(entry) {
  const backends = runsOf(entry).map((run) => run.backend).filter((name) => entry.parameters.some(({ effects }) => effects[name]));
  const amount = (mean) => (mean > 0 && mean < 0.01 ? mean.toExponential(0) : mean.toFixed(2));
  const effect = (found) => found && amount(found.signal.mean) + (found.control.mean ? ` (noise ${amount(found.control.mean)})` : "");
  const body = entry.parameters.map(({ name, finding, effects }) => [
    [code(name), " ", chip(finding, findingText(finding))], ...backends.map((backend) => effect(effects[backend])),
  ]);
  return body.length > 0 && [heading("Mean effect of each parameter, out of 255"), table(["Parameter", ...backends], body)];
}

// Rounded down, so that 100 means every line.
const reachedPercent = ({ lines, unreached }) => Math.floor((100 * (lines - unreached.length)) / lines);

function coverage({ coverage }) {
  if (!coverage?.lines) return null;
  const { lines, unreached } = coverage;
  const share = `The inputs reached ${lines - unreached.length} of ${counted(lines, "line")} (${reachedPercent(coverage)}%).`;
  const byFile = [...Map.groupBy(unreached, ({ file }) => file)].map(([file, lines]) => {
    const listed = lines.map(({ number, text }) => `${number}`.padStart(4) + `  ${text}`);
    return [element("small", {}, file), element("pre", { className: "unreached" }, listed.join("\n"))];
  });
  const rest = unreached.length > 0 && " The verdict says nothing of these, which never ran:";
  return [heading("Lines reached"), element("section", { id: "coverage" }, element("p", {}, share, rest), byFile)];
}

function command(entry) {
  if (!entry.command) return null;
  const [text, outcome] = [element("pre", { className: "command" }, entry.command), element("small", { role: "status" })];
  // `navigator.clipboard` is absent where a CI server gives the page over plain HTTP.
  function copy() {
    getSelection().selectAllChildren(text);
    outcome.textContent = document.execCommand("copy") ? "Copied." : "The command is selected: copy it with the browser's menu.";
  }
  return [heading("Repeat it"), text, element("button", { onclick: copy }, "Copy the command"), " ", outcome];
}

function listings(entry) {
  if (!entry.code.length) return null;
  const text = element("pre", { id: "listing" });
  function choose(title) {
    text.textContent = report.texts[entry.code.find((listing) => listing.title === title).text];
    text.scrollTo(0, 0);
  }
  choose(entry.code[0].title);
  return [heading("Code"), menu("Code", entry.code.map(({ title }) => title), entry.code[0].title, choose), text];
}

function uniforms(entry) {
  const inputs = Object.entries(entry.inputs).map(([name, value]) => [code(name), code(value.replaceAll(",", ", "))]);
  return inputs.length > 0 && element("details", {}, element("summary", {}, "Uniforms"), table(["Name", "Value"], inputs));
}

function caseView(entry) {
  const measured = element("section", { id: "measures" });
  const showMeasures = (outputName) => measured.replaceChildren(...measures(entry, outputName));
  const viewer = outputsOf(entry).length > 0 && new Viewer(entry, showMeasures);
  const overview = element("section", { className: viewer ? "overview" : "" }, title(entry), messages(entry), viewer.parts);
  return element("article", {}, overview, measured, [parameters, coverage, command, listings, uniforms].map((part) => part(entry)));
}
