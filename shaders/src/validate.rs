//! The errors that effects give for bad arguments.

use tercet::{Error, ErrorKind, Parameters};

#[track_caller]
pub(crate) fn invalid(label: &'static str, problem: impl ToString) -> Error {
    ErrorKind::Invalid { label: label.into(), problem: problem.to_string() }.into()
}

/// Checks every field against its range. `set` does that, but a field can also be assigned directly.
pub(crate) fn check_ranges(label: &'static str, values: impl Parameters) -> Result<(), Error> {
    for field in values.fields() {
        let numbers = values.get(&field.name).map_err(|error| invalid(label, error))?;
        field.check_all(&numbers).map_err(|error| invalid(label, error))?;
    }
    Ok(())
}
