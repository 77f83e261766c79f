//! Tests that run on every backend.
