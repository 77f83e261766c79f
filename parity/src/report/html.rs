//! The web page. The matrix is written here, so that it reads without scripts; they show one case at a time.

use super::{Report, case_json};
use crate::{Case, Finding, Picture, Run, Texels, Verdict};
use base64::prelude::{BASE64_STANDARD, Engine};
use html_escape::encode_safe as escape;
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};
use std::cmp::Reverse;

/// They share one scope, and each uses only those before it.
const SCRIPT: &str = concat!(
    include_str!("page.js"),
    include_str!("pictures.js"),
    include_str!("figures.js"),
    include_str!("viewer.js"),
    include_str!("case.js"),
    include_str!("filter.js"),
    include_str!("list.js"),
);

pub(super) fn page(report: &Report) -> String {
    let mut cases: Vec<_> = report.cases().iter().collect();
    cases.sort_by_key(|case| (case.passed(), Reverse(case.verdict), case.dead_parameters().next().is_none()));
    // A script ends at the first `</script`, wherever that stands.
    let data = data(&cases).to_string().replace('<', "\\u003c");
    format!(
        include_str!("page.html"),
        style = include_str!("style.css"),
        script = SCRIPT,
        verdict = if report.passed() { "match" } else { "differ" },
        headline = if report.passed() { "Passed" } else { "Failed" },
        summary = report.summary(),
        matrix = matrix(&cases),
        data = data,
    )
}

fn data(cases: &[&Case]) -> Value {
    // Each distinct thing is held once: most backends draw the same picture, and cases share code.
    let (mut pictures, mut texels, mut texts) = (IndexMap::new(), IndexSet::new(), IndexSet::new());
    let mut objects = Vec::new();
    for case in cases {
        let mut object = case_json(case, |run, output, object| {
            let picture = &output.picture;
            object["picture"] =
                pictures.insert_full((picture.size(), picture.pixels().as_flattened()), picture).0.into();
            object["texels"] = picture.texels().map(|numbers| texels.insert_full(numbers).0).into();
            object["is_beyond"] = (run.verdict != Verdict::Match && !run.tolerance.allows(&output.difference)).into();
        });
        let code = case.code.iter().map(|code| json!({ "title": code.title, "text": texts.insert_full(&code.text).0 }));
        object["code"] = code.collect();
        objects.push(object);
    }
    let pictures: Value = pictures.into_values().map(planes).collect();
    let texels: Value = texels.into_iter().map(packed_texels).collect();
    json!({ "cases": objects, "pictures": pictures, "texels": texels, "texts": Vec::from_iter(texts) })
}

/// Colour and alpha apart, since a canvas multiplies the two and could not give the stored values back.
fn planes(picture: &Picture) -> Value {
    let plane = |of: fn([u8; 4]) -> [u8; 4]| {
        Picture::from_fn(picture.width(), picture.height(), |x, y| of(picture.pixel(x, y))).to_base64()
    };
    let is_opaque = picture.pixels().iter().all(|pixel| pixel[3] == 255);
    json!({ "colour": plane(|[r, g, b, _]| [r, g, b, 255]), "alpha": (!is_opaque).then(|| plane(|[.., a]| [a, a, a, 255])) })
}

/// Each word less that of the pixel before, in one plane for each byte of each channel, compressed with zlib. So laid
/// out, the high bytes of a smooth picture are nearly all alike.
fn packed_texels(texels: &Texels) -> Value {
    let (words, channels) = (texels.words(), texels.channels());
    let pixel_count = words.len() / channels;
    let mut planes = vec![0; 4 * words.len()];
    for (at, word) in words.iter().enumerate() {
        let before = at.checked_sub(channels).map_or(0, |before| words[before]);
        for (byte, value) in word.wrapping_sub(before).to_le_bytes().into_iter().enumerate() {
            planes[(4 * (at % channels) + byte) * pixel_count + at / channels] = value;
        }
    }
    let packed = BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&planes, 6));
    json!({ "kind": texels.kind(), "channels": channels, "packed": packed })
}

fn matrix(cases: &[&Case]) -> String {
    let mut backends: Vec<&str> = cases.iter().flat_map(|case| runs(case)).map(|run| &*run.backend).collect();
    backends.sort_by_key(|&name| (name.parse::<tercet::BackendKind>().ok(), name));
    backends.dedup();
    let head: String = backends.iter().map(|name| format!("<th scope=\"col\">{}</th>", escape(name))).collect();
    let rows = cases.iter().map(|case| {
        let cell =
            |name: &&str| runs(case).find(|run| run.backend == *name).map_or("<td></td>".into(), |run| cell(case, run));
        let (folder, name) = case.file.split_at(case.file.rfind(['/', '\\']).map_or(0, |at| at + 1));
        let rest = format!("{} {folder}", &case.title()[case.file.len()..]);
        format!(
            "<tr><th scope=\"row\"><div><b>{}</b> <small>{}</small>{}{}</div></th>{}</tr>\n",
            escape(name),
            escape(rest.trim()),
            badge(case, Finding::Dead, "dead"),
            badge(case, Finding::NotReached, "not reached"),
            backends.iter().map(cell).collect::<String>()
        )
    });
    format!("<thead><tr><th scope=\"col\">Case</th>{head}</tr></thead>\n<tbody>\n{}</tbody>", rows.collect::<String>())
}

fn runs(case: &Case) -> impl Iterator<Item = &Run> {
    case.source.iter().chain(&case.runs)
}

/// How many parameters have this finding, if any do.
fn badge(case: &Case, finding: Finding, text: &str) -> String {
    match case.parameters.iter().filter(|sweep| sweep.finding == finding).count() {
        0 => String::new(),
        count => format!(" <span class=\"chip {}\">{count} {text}</span>", text.replace(' ', "_")),
    }
}

fn cell(case: &Case, run: &Run) -> String {
    let is_baseline = run.verdict == Verdict::Match && case.baseline.as_ref() == Some(&run.backend);
    let class = if run.excuse.is_some() { "excused".into() } else { run.verdict.to_string() };
    let text = if is_baseline { "baseline".into() } else { run.verdict.to_string() };
    format!("<td><span class=\"chip {class}\">{text}</span></td>")
}
