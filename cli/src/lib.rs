//! The tercet command.
