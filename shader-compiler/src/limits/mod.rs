//! Sizes past which a source is refused, before it can exhaust the stack, the memory or the author's patience.
//!
//! Each is far above what real shaders need. `docs/shader-limits.md` lists them. Most are checked on tokens, because
//! the harm would be done inside a parser.

mod constants;
mod tokens;
mod types;

pub(crate) use constants::check_constants;
pub(crate) use tokens::{check_condition, check_declarations, check_nesting, check_template_nesting, check_total};
pub(crate) use types::check_types;

use crate::diagnostic::Diagnostic;
use crate::source::Location;

pub(crate) const SOURCE_BYTES: usize = 1 << 20;
pub(crate) const IMPORTED_FILES: usize = 256;
pub(crate) const VARIANTS: usize = 1024;
/// Before `@exclude` thins them out.
pub(crate) const SWITCHES: usize = 20;
/// In all of a material's `@exclude`s, each of which is tried on every combination.
pub(crate) const EXCLUDED_NAMES: usize = 1000;
/// Of one `@material`. WGSL promises no more members in a struct.
pub(crate) const PARAMETERS: usize = 1023;
pub(crate) const UNIFORM_BYTES: u32 = 1 << 20;
pub(crate) const IMMEDIATE_BYTES: u32 = 128;
pub(crate) const STACK_BYTES: usize = 256 << 20;
/// The bytes that writing out each use of an alias may add to one variant.
pub(crate) const EXPANDED_ALIASES: usize = 8 << 20;
const NESTED_BRACKETS: usize = 120;
const NESTED_TYPES: u32 = 64;
const NESTED_TEMPLATES: usize = 12;
const CHAINED_OPERATORS: usize = 1000;
const CHAINED_BRANCHES: usize = 500;
const FUNCTION_TOKENS: usize = 60_000;
const TOKENS_IN_ALL_VARIANTS: usize = 20_000_000;
const DECLARATIONS: usize = 10_000;
const EXPANDED_CONSTANTS: usize = 500_000;
/// Of a type that a constant, a local or private variable or an expression has.
const VALUE_BYTES: u32 = 256 << 10;

pub(crate) fn exceeded(what: &str, limit: impl std::fmt::Display, location: impl Into<Option<Location>>) -> Diagnostic {
    Diagnostic::error("limit", format!("{what} than the limit of {limit}")).at(location, "")
}
