//! The demo in `index.html`.

use crate::exception;
use anyhow::{Context, Error, Result};
use tercet::{DeviceDesc, OpenError};
use tercet_demo::window::{App, Host, Start};
use tercet_demo::{Entry, SCENES, settings};
use wasm_bindgen::prelude::*;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::web::{EventLoopExtWebSys, WindowAttributesExtWebSys};
use winit::window::{WindowAttributes, WindowId};

#[wasm_bindgen]
extern "C" {
    /// What the page does for the demo.
    #[derive(Clone)]
    pub type Page;

    #[wasm_bindgen(method, js_name = newCanvas)]
    fn new_canvas(this: &Page) -> JsValue;

    #[wasm_bindgen(method)]
    fn fail(this: &Page, reason: &str);
}

impl Host for Page {
    fn window_attributes(&self, mut attributes: WindowAttributes) -> WindowAttributes {
        // The page's style sheet decides.
        attributes.inner_size = None;
        attributes.with_canvas(Some(self.new_canvas().unchecked_into()))
    }

    #[cfg(feature = "tests")]
    fn new_context(&self) -> egui::Context {
        crate::controls::reporting_context()
    }
}

/// The arguments are those of the page's address, and mean what the native demo's flags do.
#[wasm_bindgen(js_name = runDemo)]
pub fn run_demo(
    page: Page,
    backend: Option<String>,
    scene: Option<String>,
    time: Option<String>,
    preset: Option<String>,
    settings: Vec<String>,
) -> Result<(), JsError> {
    let start = Start {
        device: DeviceDesc::new(),
        backend: backend.map(|name| name.parse()).transpose()?,
        scene: scene.map_or(Ok(&SCENES[0]), |name| Entry::named(&name).context("scene")).map_err(exception)?,
        size: [1, 1],
        time: time.map(|text| settings::seconds(&text).context("time")).transpose().map_err(exception)?,
        preset,
        settings: settings.iter().map(|text| settings::parse(text)).collect::<Result<_, _>>()?,
    };
    EventLoop::new()?.spawn_app(Running { app: Some(App::new(start, page.clone())), page });
    Ok(())
}

/// A browser's event loop never returns, so the reason for its end goes to the page from here.
struct Running {
    app: Option<App<Page>>,
    page: Page,
}

impl ApplicationHandler for Running {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(app) = &mut self.app {
            app.resumed(events);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        if let Some(app) = &mut self.app {
            app.window_event(events, id, event);
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(Err(error)) = self.app.take().map(App::outcome) {
            self.page.fail(&explain(&error));
        }
    }
}

fn explain(error: &Error) -> String {
    match error.downcast_ref() {
        Some(OpenError::NoneWorks(tried)) if tried.len() > 1 => {
            format!("this browser offers neither WebGPU nor WebGL. Is hardware acceleration turned off?\n\n{error}")
        }
        _ => format!("{error:#}"),
    }
}
