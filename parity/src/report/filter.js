// Which cases the words in the filter stand for.

const VERDICTS = ["match", "blank", "missing", "refused", "differ", "timeout", "crashed"];

// Lower case, with one kind of slash and no `./`.
const plainText = (text) => text.toLowerCase().replaceAll("\\", "/").replace(/(^|[\s/])(\.\/)+/g, "$1");

function searchText(entry) {
  const { file, variant, vertex, fragment, compute, verdict, passed, parameters } = entry;
  const failures = runsOf(entry).filter((run) => run.verdict !== "match").map((run) => `${run.verdict} ${run.excuse ? "excused" : ""}`);
  const swept = parameters.map(({ name, finding }) => `${name} ${finding} ${finding.replace("_", " ")}`);
  const names = [file, `[${variant}]`, vertex, fragment, compute, verdict, passed ? "passed" : "failed"];
  return plainText([...names, ...failures, ...swept].join(" "));
}

const searchTexts = report.cases.map(searchText);

// Nearly every case has every backend, so a backend's name stands for the cases that go wrong on it, if there are any.
// Beside a verdict, it stands for those in which the backend has that verdict.
function backendSearch(word, verdicts) {
  const runs = report.cases.map((entry) => runsOf(entry).filter(({ backend }) => plainText(backend).startsWith(word)));
  const names = [...new Set(runs.flat().map(({ backend }) => backend))];
  const having = (holds) => runs.map((own) => own.some(holds));
  if (verdicts.length) return { hits: having(({ verdict }) => verdicts.includes(verdict)) };
  const failing = having(({ verdict }) => verdict !== "match");
  // Half a word may as well be the start of a file's name.
  const say = (note) => names.map(plainText).includes(word) && note;
  if (failing.includes(true)) return { hits: failing, note: say("A backend's name finds the cases that do not match on it.") };
  return { hits: having(() => true), note: say(`All that ran on ${word} match.`) };
}

// `hits` says for each case whether it has every word, and `notes` how backends' names were taken.
function search(query) {
  const whole = plainText(query.trim());
  const words = whole.split(/\s+/).filter(Boolean);
  const verdicts = words.filter((word) => VERDICTS.includes(word));
  const backends = words.map((word) => backendSearch(word, verdicts));
  const hits = report.cases.map((entry, at) => {
    // A path that is pasted from an editor starts further up than the report's.
    const isItsPath = (text) => text.endsWith(`/${plainText(entry.file).replace(/^(\.\.\/)+/, "")}`);
    const isOwnVerdict = (word) => verdicts.includes(word) && backends.some(({ hits }) => hits[at]);
    const has = (word, index) => searchTexts[at].includes(word) || backends[index].hits[at] || isOwnVerdict(word) || isItsPath(word);
    return isItsPath(whole) || words.every(has);
  });
  return { hits, notes: backends.map(({ note }) => note).filter(Boolean) };
}
