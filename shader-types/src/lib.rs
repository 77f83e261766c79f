//! What a compiled Tercet shader is: code per target, layouts and slot tables.
