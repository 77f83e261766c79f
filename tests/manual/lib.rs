//! The manual's code, as `build.rs` gathered it. Each module is named after a block's page and line.

#![cfg(test)]
#![allow(unused, reason = "an excerpt need not use all that it makes")]

mod wgsl {
    tercet::include_shaders!();
}

include!(concat!(env!("OUT_DIR"), "/blocks.rs"));
