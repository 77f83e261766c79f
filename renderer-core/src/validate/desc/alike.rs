//! Whether a group suits a pipeline that has another layout.
//!
//! A layout also says how the code uses a binding: whether a float texture is sampled or only loaded from, and whether
//! a sampler meets depth. Declarations that differ in nothing else are alike, and what the group holds decides.

use crate::backend::{LayoutEntry, Resource};
use crate::resources::{GroupRecord, GroupRequirements, Resources};
use crate::{Caps, Format};
use std::fmt;
use tercet_shader_types::{BindingKind, SampleType};

/// The kind as it is declared, whatever its use.
fn as_declared(mut kind: BindingKind) -> BindingKind {
    match &mut kind {
        BindingKind::Texture { sample_type: sample_type @ SampleType::Float, .. } => {
            *sample_type = SampleType::UnfilteredFloat;
        }
        BindingKind::Sampler { filtering, .. } => *filtering = true,
        _ => {}
    }
    kind
}

/// The kind that serves the uses of both, if they are declared alike.
pub(crate) fn join(a: BindingKind, b: BindingKind) -> Option<BindingKind> {
    let declared = as_declared(a);
    (declared == as_declared(b)).then_some(if a == declared { b } else { a })
}

/// Why something does not suit a pipeline's group. It costs no allocation until it is shown.
pub(crate) struct Difference<'a> {
    pub binding: u32,
    /// The pipeline's name for it, if it declares it.
    pub name: Option<&'a str>,
    pub cause: Cause<'a>,
}

pub(crate) enum Cause<'a> {
    /// `sides` says where `here` and `there` are declared.
    Declared {
        sides: [&'static str; 2],
        here: Option<BindingKind>,
        there: Option<BindingKind>,
    },
    Unfilterable {
        texture: &'a str,
        format: Format,
    },
    Filtering {
        sampler: &'a str,
    },
}

/// The first binding that the pipeline and `entries` do not declare alike. `sides` names the two.
pub(crate) fn compare<'a>(
    sides: [&'static str; 2],
    entries: &[LayoutEntry],
    required: &'a GroupRequirements,
) -> Result<(), Difference<'a>> {
    for at in 0..entries.len().max(required.declared.len()) {
        // Both rise by binding number, so the lower of two is one that the other list lacks.
        let (there, here) = (entries.get(at), required.declared.get(at));
        let binding = there.map_or(u32::MAX, |of| of.binding).min(here.map_or(u32::MAX, |of| of.entry.binding));
        let there = there.filter(|of| of.binding == binding).map(|of| of.kind);
        let here = here.filter(|of| of.entry.binding == binding);
        let (name, here) = here.map(|of| (of.name.as_str(), of.entry.kind)).unzip();
        if there.map(as_declared) != here.map(as_declared) {
            return Err(Difference { binding, name, cause: Cause::Declared { sides, here, there } });
        }
    }
    Ok(())
}

/// Whether `group` is declared alike, and what it holds suits the pipeline's uses. A stale resource passes.
#[inline(never)]
pub(crate) fn check<'a>(
    group: &GroupRecord,
    required: &'a GroupRequirements,
    resources: &'a Resources,
    caps: &Caps,
) -> Result<(), Difference<'a>> {
    compare(
        ["the pipeline", "the group"],
        resources.layouts.find(group.info.layout).map_or(&[], Vec::as_slice),
        required,
    )?;
    for (at, (declared, &resource)) in required.declared.iter().zip(&group.info.resources).enumerate() {
        let cause = match (declared.entry.kind, resource) {
            _ if required.used & (1 << at) == 0 => None,
            (
                BindingKind::Texture { sample_type: SampleType::Float, multisampled: false, .. },
                Resource::Texture { texture, .. },
            ) => {
                let desc = resources.textures.find(texture).map(|record| &record.desc);
                let unfit =
                    desc.filter(|desc| desc.format.has_depth() || !caps.format(desc.format).filter.is_available());
                unfit.map(|desc| Cause::Unfilterable { texture: &desc.label, format: desc.format })
            }
            (BindingKind::Sampler { comparison: false, filtering: false }, Resource::Sampler(sampler)) => {
                let unfit = resources.samplers.find(sampler).filter(|desc| desc.is_filtering());
                unfit.map(|desc| Cause::Filtering { sampler: &desc.label })
            }
            _ => None,
        };
        if let Some(cause) = cause {
            return Err(Difference { binding: declared.entry.binding, name: Some(&declared.name), cause });
        }
    }
    Ok(())
}

impl fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.name {
            write!(f, "`{name}` at ")?;
        }
        write!(f, "binding {} ", self.binding)?;
        match self.cause {
            Cause::Declared { sides: [one, other], here, there } => {
                write!(f, "is {} in {one}, but {} in {other}", Declared(here), Declared(there))
            }
            Cause::Unfilterable { texture, format } => {
                write!(f, "is sampled, but `{texture}` is {format:?}, which it can only load from")
            }
            Cause::Filtering { sampler } => write!(f, "samples depth, but `{sampler}` has a linear filter"),
        }
    }
}

struct Declared(Option<BindingKind>);

impl fmt::Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(kind) = self.0 else { return f.write_str("not declared") };
        match kind {
            BindingKind::Uniform { size } => write!(f, "a uniform of {size} bytes"),
            BindingKind::Storage { size, writable } => {
                write!(f, "{} storage of {size} bytes", if writable { "`read_write`" } else { "`read`" })
            }
            BindingKind::Texture { dimension, sample_type, multisampled } => {
                let texels = match sample_type {
                    SampleType::Float | SampleType::UnfilteredFloat => "`f32`",
                    SampleType::Sint => "`i32`",
                    SampleType::Uint => "`u32`",
                    SampleType::Depth => "depth",
                };
                write!(f, "a {}{dimension:?} texture of {texels}", if multisampled { "multisampled " } else { "" })
            }
            BindingKind::StorageTexture { dimension, format, access } => {
                write!(f, "a {dimension:?} storage texture of {format:?} with {access:?} access")
            }
            BindingKind::Sampler { comparison: true, .. } => f.write_str("a `sampler_comparison`"),
            _ => f.write_str("a `sampler`"),
        }
    }
}
