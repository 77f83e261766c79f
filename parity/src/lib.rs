//! Draws on every Tercet backend, compares the pictures and reports.
