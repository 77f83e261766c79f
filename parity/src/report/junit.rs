//! The form that CI services read: one test for each case.

use super::Report;
use crate::{Case, Verdict};

/// XML cannot hold most control characters at all, even escaped.
fn escape(text: &str) -> String {
    let allowed = |c: char| (!c.is_control() || c == '\n' || c == '\t') && !matches!(c, '\u{FFFE}' | '\u{FFFF}');
    html_escape::encode_quoted_attribute(&text.replace(|c| !allowed(c), "\u{FFFD}")).into_owned()
}

fn element(case: &Case) -> Option<&'static str> {
    match case.verdict {
        Verdict::Match => None,
        _ if case.passed() => Some("skipped"),
        Verdict::Crashed | Verdict::Timeout => Some("error"),
        _ => Some("failure"),
    }
}

pub(super) fn document(report: &Report) -> String {
    let cases = report.cases();
    let [failures, errors, skipped] =
        ["failure", "error", "skipped"].map(|kind| cases.iter().filter(|case| element(case) == Some(kind)).count());
    let counts = format!(r#"tests="{}" failures="{failures}" errors="{errors}" skipped="{skipped}""#, cases.len());
    let tests = cases.iter().map(|case| {
        let file = escape(&case.file);
        let title = escape(&case.title());
        let details = escape(&case.to_string());
        let body = match element(case) {
            Some(kind) => format!(r#"<{kind} message="{}">{details}</{kind}>"#, case.verdict),
            None => format!("<system-out>{details}</system-out>"),
        };
        format!("    <testcase classname=\"{file}\" name=\"{title}\">{body}</testcase>\n")
    });
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  \
         <testsuite name=\"tercet parity\" {counts}>\n{}  </testsuite>\n</testsuites>\n",
        tests.collect::<String>()
    )
}
