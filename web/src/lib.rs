//! What the demo's page and the browser tests call. `scripts/web` and `scripts/test-web` build it.

#![cfg(target_family = "wasm")]

mod address;
#[cfg(feature = "tests")]
#[path = "../triangle/src/canvas.rs"]
mod canvas;
#[cfg(feature = "tests")]
mod controls;
mod demo;
#[cfg(feature = "tests")]
mod tester;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn report_to_console() {
    console_error_panic_hook::set_once();
    _ = console_log::init_with_level(log::Level::Warn);
}

/// An exception that gives the error with all its causes.
fn exception(error: impl Into<anyhow::Error>) -> JsError {
    JsError::new(&format!("{:#}", error.into()))
}
