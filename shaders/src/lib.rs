//! Materials and effects for Tercet.
