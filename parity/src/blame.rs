//! Where backends disagree, finds which stands alone.
//!
//! Backends that share their code and their driver are one witness, however many they are.

use crate::case::SOURCE;

/// Who is taken to be right, and what to tell the reader.
pub(crate) struct Blame {
    pub baseline: usize,
    pub note: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Witness {
    /// naga writes the code of all these, and on most systems one Vulkan driver runs it.
    Naga,
    Glsl100,
    Glsl300,
}

fn witness(name: &str) -> Witness {
    match name {
        "gles2" => Witness::Glsl100,
        "gles3" | "gl3" => Witness::Glsl300,
        _ => Witness::Naga,
    }
}

/// `names` are those that drew, the usual baseline first. `agrees(a, b)` says whether `b` matches `a`.
pub(crate) fn blame(names: &[&str], agrees: impl Fn(usize, usize) -> bool) -> Blame {
    let mut camps: Vec<Vec<usize>> = Vec::new();
    for at in 0..names.len() {
        match camps.iter_mut().find(|camp| agrees(camp[0], at)) {
            Some(camp) => camp.push(at),
            None => camps.push(vec![at]),
        }
    }
    let list = |camp: &[usize]| match &camp.iter().map(|&at| names[at]).collect::<Vec<_>>()[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        only => only.concat(),
    };
    let has = |camp: &[usize], wanted| camp.iter().any(|&at| witness(names[at]) == wanted);
    let is_only = |camp: &[usize], wanted| camp.iter().all(|&at| witness(names[at]) == wanted);
    let usual = |note| Blame { baseline: 0, note };
    match &camps[..] {
        _ if camps.len() < 2 || names.len() < 3 => usual(None),
        [first, rest] if first.len() == 1 && names[0] == SOURCE && has(rest, Witness::Naga) => usual(Some(
            "the source stands alone: the backends agree, so the fault is in a rewrite that they all get from the compiler".into(),
        )),
        [first, rest]
            if is_only(first, Witness::Naga)
                && first.iter().any(|&at| names[at] != SOURCE)
                && !has(rest, Witness::Naga)
                && has(rest, Witness::Glsl100)
                && has(rest, Witness::Glsl300) =>
        {
            let (alone, others) = (list(first), list(rest));
            let note = format!(
                "the driver of {alone} stands alone: {others} agree, from two different programs. \
                 If it is not that driver, it is what the GLSL targets share"
            );
            Blame { baseline: rest[0], note: Some(note) }
        }
        [first, rest] if first.len() > 1 && rest.iter().all(|&at| witness(names[at]) == witness(names[rest[0]])) => {
            let verb = if rest.len() == 1 { "stands" } else { "stand" };
            usual(Some(format!("{} {verb} alone: {} agree", list(rest), list(first))))
        }
        _ => {
            let camps: Vec<_> = camps.iter().map(|camp| list(camp)).collect();
            usual(Some(format!("there are {} different results: {}", camps.len(), camps.join("; "))))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 6] = [SOURCE, "wgpu", "vulkan", "gl3", "gles3", "gles2"];

    /// Those with the same letter drew the same.
    fn judged(results: &str) -> (&'static str, String) {
        let Blame { baseline, note } = blame(&NAMES, |a, b| results.as_bytes()[a] == results.as_bytes()[b]);
        (NAMES[baseline], note.unwrap_or_default())
    }

    #[test]
    fn the_one_that_stands_alone_is_named() {
        assert_eq!(judged("aaaaaa"), (SOURCE, String::new()));
        assert_eq!(judged("aaaaab"), (SOURCE, "gles2 stands alone: source, wgpu, vulkan, gl3 and gles3 agree".into()));
        assert!(judged("aaabba").1.starts_with("gl3 and gles3 stand alone"));
        assert!(judged("abbaaa").1.starts_with("wgpu and vulkan stand alone"));
        assert!(judged("abbbbb").1.starts_with("the source stands alone"));
        assert_eq!(judged("aaabbc").1, "there are 3 different results: source, wgpu and vulkan; gl3 and gles3; gles2");
    }

    #[test]
    fn one_driver_is_outvoted_by_two_other_programs() {
        let (baseline, note) = judged("aaabbb");
        assert!(baseline == "gl3" && note.starts_with("the driver of source, wgpu and vulkan stands alone"), "{note}");
    }
}
