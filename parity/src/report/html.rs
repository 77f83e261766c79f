//! The web page. The matrix is written here, so that it reads without scripts; `viewer.js` shows one case at a time.

use super::{Report, case_json};
use crate::{Case, Picture, Run, Verdict};
use html_escape::encode_safe as escape;
use indexmap::IndexSet;
use serde_json::{Value, json};
use std::cmp::Reverse;

pub(super) fn page(report: &Report) -> String {
    let mut cases: Vec<_> = report.cases().iter().collect();
    cases.sort_by_key(|case| (case.passed(), Reverse(case.verdict), case.dead_parameters().next().is_none()));
    // A script ends at the first `</script`, wherever that stands.
    let data = data(&cases).to_string().replace('<', "\\u003c");
    format!(
        include_str!("page.html"),
        style = include_str!("style.css"),
        script = include_str!("viewer.js"),
        verdict = if report.passed() { "match" } else { "differ" },
        headline = if report.passed() { "Passed" } else { "Failed" },
        summary = report.summary(),
        matrix = matrix(&cases),
        data = data,
    )
}

fn data(cases: &[&Case]) -> Value {
    // Each distinct thing is held once: most backends draw the same picture, and cases share code.
    let (mut pictures, mut texts) = (IndexSet::new(), IndexSet::new());
    let mut objects = Vec::new();
    for case in cases {
        let mut object =
            case_json(case, |output, object| object["picture"] = pictures.insert_full(&output.picture).0.into());
        let code = case.code.iter().map(|code| json!({ "title": code.title, "text": texts.insert_full(&code.text).0 }));
        object["code"] = code.collect();
        objects.push(object);
    }
    let pictures: Value = pictures.into_iter().map(planes).collect();
    json!({ "cases": objects, "pictures": pictures, "texts": Vec::from_iter(texts) })
}

/// Colour and alpha apart, since a canvas multiplies the two and could not give the stored values back.
fn planes(picture: &Picture) -> Value {
    let plane = |of: fn([u8; 4]) -> [u8; 4]| {
        let plane = Picture::from_fn(picture.width(), picture.height(), |x, y| of(picture.pixel(x, y)));
        format!("data:image/png;base64,{}", plane.to_base64())
    };
    let is_opaque = picture.pixels().iter().all(|pixel| pixel[3] == 255);
    json!({ "colour": plane(|[r, g, b, _]| [r, g, b, 255]), "alpha": (!is_opaque).then(|| plane(|[.., a]| [a, a, a, 255])) })
}

fn matrix(cases: &[&Case]) -> String {
    let mut backends: Vec<&str> = cases.iter().flat_map(|case| &case.runs).map(|run| &*run.backend).collect();
    backends.sort_by_key(|&name| (name.parse::<tercet::BackendKind>().ok(), name));
    backends.dedup();
    let head: String = backends.iter().map(|name| format!("<th scope=\"col\">{}</th>", escape(name))).collect();
    let rows = cases.iter().map(|case| {
        let cell = |name: &&str| {
            case.runs.iter().find(|run| run.backend == *name).map_or("<td></td>".into(), |run| cell(case, run))
        };
        let (folder, name) = case.file.split_at(case.file.rfind(['/', '\\']).map_or(0, |at| at + 1));
        let rest = format!("{} {folder}", &case.title()[case.file.len()..]);
        let dead = case.dead_parameters().count();
        let dead = if dead > 0 { format!(" <span class=\"chip blank\">{dead} dead</span>") } else { String::new() };
        format!(
            "<tr tabindex=\"0\"><th scope=\"row\"><div><b>{}{dead}</b><small>{}</small></div></th>{}</tr>\n",
            escape(name),
            escape(rest.trim()),
            backends.iter().map(cell).collect::<String>()
        )
    });
    format!("<thead><tr><th scope=\"col\">Case</th>{head}</tr></thead>\n<tbody>\n{}</tbody>", rows.collect::<String>())
}

fn cell(case: &Case, run: &Run) -> String {
    let is_baseline = run.verdict == Verdict::Match && case.baseline.as_ref() == Some(&run.backend);
    let class = if run.excuse.is_some() { "excused".into() } else { run.verdict.to_string() };
    let text = if is_baseline { "baseline".into() } else { run.verdict.to_string() };
    format!("<td><span class=\"chip {class}\">{text}</span></td>")
}
