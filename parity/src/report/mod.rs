//! Cases as a web page, as JSON and as JUnit.

mod html;
mod junit;

use crate::case::{CASE_SUFFIX, VERSION};
use crate::error::{Error, write_file};
use crate::{Case, Output, Run};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Cases, to be written out together.
#[derive(Clone, Debug, Default)]
pub struct Report {
    cases: Vec<Case>,
}

impl Report {
    /// A report with no cases.
    pub fn new() -> Self {
        Self::default()
    }

    /// The cases that were [saved](Case::save) in `folder`, by name. It is an error if there are none.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let list = || std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>();
        let mut paths = list().map_err(|error| Error::file("read", folder, error))?;
        paths.retain(|path| path.to_string_lossy().ends_with(CASE_SUFFIX));
        paths.sort();
        if paths.is_empty() {
            return Err(Error::file("read", folder, "it holds no saved case"));
        }
        Ok(Self { cases: paths.iter().map(Case::load).collect::<Result<_, _>>()? })
    }

    /// Adds a case.
    pub fn add(&mut self, case: Case) {
        self.cases.push(case);
    }

    /// Its cases, in the order in which they were added.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// Whether it has cases and all [passed](Case::passed).
    pub fn passed(&self) -> bool {
        !self.cases.is_empty() && self.cases.iter().all(Case::passed)
    }

    /// One line, such as `12 cases: 11 match, 1 differ`.
    pub fn summary(&self) -> String {
        let mut counts = std::collections::BTreeMap::new();
        for case in &self.cases {
            *counts.entry((case.verdict, !case.is_excused())).or_insert(0) += 1;
        }
        let parts = counts.iter().map(|(&(verdict, is_unexcused), count)| {
            format!("{count} {verdict}{}", if is_unexcused { "" } else { " (excused)" })
        });
        let dead: std::collections::BTreeSet<_> =
            self.cases.iter().flat_map(|case| case.dead_parameters().map(|name| (&case.file, name))).collect();
        let dead = (!dead.is_empty()).then(|| counted(dead.len(), "dead parameter"));
        let parts: Vec<_> = parts.chain(dead).collect();
        format!("{}{}{}", counted(self.cases.len(), "case"), if parts.is_empty() { "" } else { ": " }, parts.join(", "))
    }

    /// Everything but the pictures and the code.
    pub fn to_json(&self) -> String {
        let cases: Vec<_> = self.cases.iter().map(|case| case_json(case, |_, _, _| ())).collect();
        format!("{:#}\n", json!({ "version": VERSION, "passed": self.passed(), "cases": cases }))
    }

    /// Writes `index.html`, which needs no other file, `report.json` and `junit.xml`. Gives the page's path.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let [page, json, junit] = ["index.html", "report.json", "junit.xml"].map(|name| folder.as_ref().join(name));
        write_file(&page, html::page(self).as_bytes())?;
        write_file(&json, self.to_json().as_bytes())?;
        write_file(&junit, junit::document(self).as_bytes())?;
        Ok(page)
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `extend` may add to each output's object.
fn case_json<'a>(case: &'a Case, mut extend: impl FnMut(&Run, &'a Output, &mut Value)) -> Value {
    let mut run_json = |run: &'a Run| {
        let Run { backend, adapter, verdict, reason, excuse, tolerance, outputs } = run;
        let outputs = outputs.iter().map(|output| {
            let mut object = json!({ "name": output.name, "difference": output.difference, "flip": output.flip });
            extend(run, output, &mut object);
            object
        });
        json!({
            "backend": backend, "adapter": adapter, "verdict": verdict, "reason": reason, "excuse": excuse,
            "tolerance": tolerance, "outputs": outputs.collect::<Vec<_>>(),
        })
    };
    let Case { file, variant, vertex, fragment, verdict, baseline, notes, command, inputs, runs, parameters, .. } =
        case;
    let reason = runs.iter().find(|run| run.verdict == *verdict).and_then(|run| run.reason.as_ref());
    json!({
        "file": file, "variant": variant, "vertex": vertex, "fragment": fragment, "compute": case.compute, "verdict": verdict, "reason": reason,
        "passed": case.passed(), "baseline": baseline, "notes": notes, "command": command, "inputs": inputs,
        "runs": runs.iter().map(&mut run_json).collect::<Vec<_>>(),
        "source": case.source.as_ref().map(&mut run_json), "compared": case.compared, "coverage": case.coverage,
        "parameters": parameters, "dead_parameters": case.dead_parameters().collect::<Vec<_>>(),
    })
}
