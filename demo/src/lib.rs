//! Tercet's demo scenes.
