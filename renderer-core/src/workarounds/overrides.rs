//! The settings of `TERCET_DRIVER`, which make the driver at hand stand in for another.

use super::Workaround;

const EXTENSION_PREFIXES: [&str; 3] = ["GL_", "EGL_", "VK_"];

/// What `gles2` finds out by drawing, as it opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// The bits after the point in a `highp` float. An `f32` has 23.
    HighpBits,
    /// 1 if `exp2` is as exact as integer shifts need, or else 0.
    ExactExp2,
    /// The same for `log2` and the search for an integer's first bit.
    ExactLog2,
    /// The same for division.
    ExactDivision,
    /// 1 if a fragment's colour reaches a 32-bit float target whole, or else 0.
    ExactOutput,
}

/// Each probe's name and its largest answer.
const PROBES: [(Probe, &str, u32); 5] = [
    (Probe::HighpBits, "highp_bits", 23),
    (Probe::ExactExp2, "exact_exp2", 1),
    (Probe::ExactLog2, "exact_log2", 1),
    (Probe::ExactDivision, "exact_division", 1),
    (Probe::ExactOutput, "exact_output", 1),
];

/// What a user has said in place of the driver.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    workarounds: Vec<(Workaround, bool)>,
    hidden_extensions: Vec<String>,
    answers: Vec<(Probe, u32)>,
}

impl Overrides {
    /// Whether to act as though the driver lacked the extension, which is named in full: `VK_EXT_robustness2`.
    pub fn hides(&self, extension: &str) -> bool {
        self.hidden_extensions.iter().any(|hidden| hidden == extension)
    }

    /// Whether any probe is answered. None is then drawn, since the driver may be one that draws nothing.
    pub fn answers_probes(&self) -> bool {
        !self.answers.is_empty()
    }

    /// Has every probe count as passed, but those that are answered.
    pub fn answer_probes(&mut self) {
        self.answers.push((Probe::HighpBits, self.answer(Probe::HighpBits)));
    }

    /// The answer that was given for `probe`, or else the best one.
    pub fn answer(&self, probe: Probe) -> u32 {
        let given = self.answers.iter().rfind(|(named, _)| *named == probe);
        given.map_or(PROBES[probe as usize].2, |&(_, answer)| answer)
    }

    /// Whether `workaround` is forced on or off. None leaves it to the table, or to a trial.
    pub fn workaround(&self, workaround: Workaround) -> Option<bool> {
        self.workarounds.iter().rfind(|(named, _)| *named == workaround).map(|&(_, is_on)| is_on)
    }
}

impl std::str::FromStr for Overrides {
    /// What is wrong with an item.
    type Err = String;

    fn from_str(items: &str) -> Result<Self, String> {
        let mut overrides = Self::default();
        for item in items.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let (name, is_on) = item.strip_prefix('-').map_or((item, true), |name| (name, false));
            if let Some((probe, answer)) = item.split_once('=') {
                overrides.answers.push(parse_answer(probe.trim(), answer.trim())?);
            } else if !EXTENSION_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
                overrides.workarounds.push((parse_workaround(name)?, is_on));
            } else if is_on {
                return Err(format!("an extension can only be hidden; write `-{name}`"));
            } else {
                overrides.hidden_extensions.push(name.to_owned());
            }
        }
        Ok(overrides)
    }
}

fn parse_workaround(name: &str) -> Result<Workaround, String> {
    Workaround::ALL.iter().copied().find(|known| known.name() == name).ok_or_else(|| {
        let names: Vec<_> = Workaround::ALL.iter().map(|known| known.name()).collect();
        format!("`{name}` is no workaround, and no extension's full name; the workarounds are {}", names.join(", "))
    })
}

fn parse_answer(name: &str, answer: &str) -> Result<(Probe, u32), String> {
    let Some(&(probe, _, most)) = PROBES.iter().find(|(_, known, _)| *known == name) else {
        let names = PROBES.map(|(_, name, _)| name).join(", ");
        return Err(format!("there is no probe `{name}`; the probes are {names}"));
    };
    match answer.parse() {
        Ok(number) if number <= most => Ok((probe, number)),
        _ => Err(format!("`{name}` takes a number from 0 to {most}, not `{answer}`")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_may_mix_all_three_kinds() {
        let overrides: Overrides = " no_timers, -GL_EXT_sRGB,highp_bits = 10,-no_timers,".parse().unwrap();
        assert_eq!(overrides.workaround(Workaround::NoTimers), Some(false));
        assert!(overrides.hides("GL_EXT_sRGB") && !overrides.hides("GL_EXT_sRGB_write_control"));
        assert_eq!([Probe::HighpBits, Probe::ExactLog2].map(|probe| overrides.answer(probe)), [10, 1]);
    }

    #[test]
    fn a_mistake_is_named_with_what_would_do() {
        let cases = [
            ("no_timer", "`no_timer` is no workaround"),
            ("-EXT_sRGB", "no extension's full name"),
            ("GL_EXT_sRGB", "write `-GL_EXT_sRGB`"),
            ("bits=23", "the probes are highp_bits, "),
            ("highp_bits=32", "from 0 to 23, not `32`"),
            ("exact_log2=", "from 0 to 1, not ``"),
        ];
        for (items, expected) in cases {
            let message = items.parse::<Overrides>().unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}
