//! The rules of WGSL that naga does not check. A browser refuses a whole module that breaks one.

mod behavior;
mod graph;
mod stage_access;
#[cfg(test)]
mod tests;
mod uniformity;

pub(crate) use behavior::check_loops;

use crate::diagnostic::Result;
use crate::variant::VariantModule;

/// Dead code counts, as it does in a browser.
pub(crate) fn check(variant: &VariantModule) -> Result<()> {
    stage_access::check(&variant.declared, variant.text())?;
    uniformity::check(&variant.declared, variant.text())
}
