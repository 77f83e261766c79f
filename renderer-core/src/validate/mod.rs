//! Validation. It happens once and above all backends, so that every backend gives the same error.
//!
//! [`desc`] has the rules for what is created, and [`commands`] those for what is submitted. Here are the checks that
//! both are written in.

pub(crate) mod commands;
pub(crate) mod desc;

use crate::error::{Checked, owned};
use crate::{Caps, ErrorKind, Feature, Format, Support};

/// Checks one labelled thing against a device. Its errors name both.
#[derive(Clone, Copy)]
pub(crate) struct Checker<'a> {
    pub label: &'a str,
    pub caps: &'a Caps,
}

impl<'a> Checker<'a> {
    pub fn new(label: &'a str, caps: &'a Caps) -> Self {
        Self { label, caps }
    }

    pub fn require(self, holds: bool, problem: &str) -> Checked {
        if holds { Ok(()) } else { Err(ErrorKind::invalid(self.label, problem)) }
    }

    pub fn feature_if(self, needed: bool, feature: Feature) -> Checked {
        if needed { self.feature(feature) } else { Ok(()) }
    }

    pub fn feature(self, feature: Feature) -> Checked {
        if self.caps.has(feature) {
            return Ok(());
        }
        Err(ErrorKind::MissingFeature { label: owned(self.label), backend: self.caps.backend(), feature })
    }

    pub fn format(self, support: Support, format: Format, action: &'static str) -> Checked {
        if support.is_available() {
            return Ok(());
        }
        Err(ErrorKind::UnsupportedFormat { label: owned(self.label), backend: self.caps.backend(), format, action })
    }

    pub fn limit(self, what: &'static str, needed: impl Into<u64>, limit: impl Into<u64>) -> Checked {
        let (needed, limit) = (needed.into(), limit.into());
        if needed <= limit {
            return Ok(());
        }
        Err(ErrorKind::OverLimit { label: owned(self.label), backend: self.caps.backend(), what, needed, limit })
    }

    pub fn samples(self, samples: u32) -> Checked {
        self.require(matches!(samples, 1 | 4), "the sample count must be 1 or 4")?;
        self.feature_if(samples > 1, Feature::Multisampling)
    }
}

#[inline]
pub(crate) fn within(label: &str, what: &'static str, end: impl Into<u64>, available: impl Into<u64>) -> Checked {
    let (end, available) = (end.into(), available.into());
    if end <= available { Ok(()) } else { Err(ErrorKind::OutOfRange { label: owned(label), what, end, available }) }
}

#[inline]
pub(crate) fn aligned(label: &str, what: &'static str, value: impl Into<u64>, multiple: impl Into<u64>) -> Checked {
    let (value, multiple) = (value.into(), multiple.into());
    if value.is_multiple_of(multiple) {
        return Ok(());
    }
    Err(ErrorKind::Misaligned { label: owned(label), what, value, multiple })
}

#[inline]
pub(crate) fn usable(label: &str, has_use: bool, needed: &'static str) -> Checked {
    if has_use { Ok(()) } else { Err(ErrorKind::WrongUse { label: owned(label), needed }) }
}
