//! The demo in `index.html`.

use crate::address::{self, Query};
use crate::exception;
use anyhow::Error;
use tercet::OpenError;
use tercet_demo::window::{App, Choices, Host, explain};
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

    #[wasm_bindgen(method)]
    fn notify(this: &Page, notice: &str);

    #[wasm_bindgen(method, js_name = setQuery)]
    fn set_query(this: &Page, query: &str);
}

impl Host for Page {
    fn window_attributes(&self, mut attributes: WindowAttributes) -> WindowAttributes {
        // The page's style sheet decides.
        attributes.inner_size = None;
        // winit would keep every key from the browser. The page itself keeps the wheel and the right button.
        attributes.with_canvas(Some(self.new_canvas().unchecked_into())).with_prevent_default(false)
    }

    fn new_context(&self) -> egui::Context {
        let context = egui::Context::default();
        // The browser zooms.
        context.options_mut(|options| options.zoom_with_keyboard = false);
        #[cfg(feature = "tests")]
        crate::controls::report(&context);
        context
    }

    fn follow(&mut self, choices: &Choices) {
        self.set_query(&address::query(choices));
    }
}

/// Takes the keys of the address's query, and the value of each.
#[wasm_bindgen(js_name = runDemo)]
pub fn run_demo(page: Page, keys: Vec<String>, values: Vec<String>) -> Result<(), JsError> {
    let query = Query(keys.into_iter().zip(values).collect());
    if let Some(notice) = query.notice() {
        page.notify(&notice);
    }
    let mut app = App::new(query.start().map_err(exception)?, page.clone());
    app.compare_with(query.compared().map_err(exception)?);
    EventLoop::new()?.spawn_app(Running { app: Some(app), page });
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
            self.page.fail(&reason(&error));
        }
    }
}

fn reason(error: &Error) -> String {
    let why = explain(error);
    match error.downcast_ref() {
        Some(OpenError::NoneWorks(tried)) if tried.len() > 1 => {
            format!("this browser offers neither WebGPU nor WebGL. Is hardware acceleration turned off?\n\n{why}")
        }
        _ => why,
    }
}
