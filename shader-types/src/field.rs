//! The values inside a uniform, by name. For a `@material` block these are the rows of its slot table.

use serde::{Deserialize, Serialize};

/// The type of one number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scalar {
    /// `f32`.
    #[default]
    F32,
    /// `i32`.
    I32,
    /// `u32`.
    U32,
}

/// A scalar, vector or matrix in a uniform, or an array of them. Structs are flattened into their fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// The path from the variable, as in `u.lights[1].color`; the variable's name if it is not a struct.
    /// A borrowed parameter keeps the path of its own `@material` variable.
    pub name: String,
    /// The doc comment, without annotations.
    pub docs: String,
    /// The type of each number.
    pub scalar: Scalar,
    /// Numbers in a vector or in a matrix's column; 1 for a scalar.
    pub rows: u32,
    /// Columns of a matrix; otherwise 1.
    pub columns: u32,
    /// How many of these it holds: more than 1 for an array.
    pub elements: u32,
    /// Where each number lies in the block, in bytes: by element, then column, then row.
    /// Empty for a parameter that is baked or that no variant reads.
    pub offsets: Vec<u32>,
    /// Indices of the variants that read a parameter, or that declare any other field.
    /// Two fields share bytes only if these are disjoint.
    pub variants: Vec<u32>,
    /// Whether the slot allocator placed it.
    pub parameter: bool,
    /// Whether it became a constant to fit a profile.
    pub baked: bool,
    /// `@default`: one value per number, or empty.
    pub default: Vec<f64>,
    /// `@range`, inclusive, for each number.
    pub range: Option<(f64, f64)>,
    /// `@section`.
    pub section: Option<String>,
    /// `@color`.
    pub color: bool,
    /// `@toggle`.
    pub toggle: bool,
}

/// Why a value cannot go into a [`Field`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FieldError {
    /// There are too many numbers, or too few.
    #[error("`{name}` takes {expected} numbers, not {given}")]
    Count {
        /// The field's full name.
        name: String,
        /// How many it takes.
        expected: usize,
        /// How many it was given.
        given: usize,
    },
    /// A number is outside the field's type or `@range`.
    #[error("`{name}` must be {allowed}, not {value}")]
    Value {
        /// The field's full name.
        name: String,
        /// What it takes, in words.
        allowed: String,
        /// The first number that it does not take.
        value: f64,
    },
    /// The parameter is a constant in this build.
    #[error("`{name}` was baked into the shader to fit a profile; change its `@default` instead")]
    Baked {
        /// The field's full name.
        name: String,
    },
    /// No field has the name.
    #[error("`{material}` has nothing named `{name}` to set{}", suggestion(nearest))]
    Unknown {
        /// Where it was looked for.
        material: String,
        /// The name as it was given.
        name: String,
        /// A known name that is much like it.
        nearest: Option<String>,
    },
    /// Several fields have this short name.
    #[error("`{name}` could be `{first}` or `{second}`; give the full name")]
    Ambiguous {
        /// The name as it was given.
        name: String,
        /// The full name of one field that has it.
        first: String,
        /// That of another.
        second: String,
    },
}

fn suggestion(nearest: &Option<String>) -> String {
    nearest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

impl Field {
    /// The last part of the path: `color` for `u.lights[1].color`.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or(&self.name)
    }

    /// How many numbers it takes.
    pub fn count(&self) -> usize {
        self.rows as usize * self.columns as usize * self.elements as usize
    }

    /// Its `@default`, or else what is nearest to zero in its range.
    pub fn initial(&self) -> Vec<f64> {
        if !self.default.is_empty() {
            return self.default.clone();
        }
        vec![self.range.map_or(0.0, |(low, high)| low.max(0.0).min(high)); self.count()]
    }

    /// Checks that it can be set to `values`: their count, and each against its type and `@range`.
    pub fn check_all(&self, values: &[f64]) -> Result<(), FieldError> {
        if self.baked {
            return Err(FieldError::Baked { name: self.name.clone() });
        }
        if values.len() != self.count() {
            return Err(FieldError::Count { name: self.name.clone(), expected: self.count(), given: values.len() });
        }
        values.iter().try_for_each(|&value| self.check(value))
    }

    pub(crate) fn store(&self, block: &mut [u8], values: &[f64]) {
        for (&offset, &value) in self.offsets.iter().zip(values) {
            let bytes = match self.scalar {
                Scalar::F32 => (value as f32).to_le_bytes(),
                Scalar::I32 => (value as i32).to_le_bytes(),
                Scalar::U32 => (value as u32).to_le_bytes(),
            };
            block[offset as usize..][..4].copy_from_slice(&bytes);
        }
    }

    /// Checks one number against the field's type and `@range`.
    #[doc(hidden)]
    pub fn check(&self, value: f64) -> Result<(), FieldError> {
        let (low, high) = self.range.unwrap_or(match self.scalar {
            _ if self.toggle => (0.0, 1.0),
            Scalar::F32 => (f32::MIN.into(), f32::MAX.into()),
            Scalar::I32 => (i32::MIN.into(), i32::MAX.into()),
            Scalar::U32 => (0.0, u32::MAX.into()),
        });
        let allowed = match self.scalar {
            // Compared as stored, so that an `f32` at the very end of its range passes.
            Scalar::F32 if (low as f32..=high as f32).contains(&(value as f32)) => return Ok(()),
            Scalar::F32 if self.range.is_none() => "finite".to_owned(),
            Scalar::F32 => format!("from {low} to {high}"),
            _ if value.fract() == 0.0 && (low..=high).contains(&value) => return Ok(()),
            _ => format!("a whole number from {low} to {high}"),
        };
        Err(FieldError::Value { name: self.name.clone(), allowed, value })
    }
}
