//! A device for `web/tests` to steer. A check that fails throws.

use crate::canvas::Canvas;
use crate::exception;
use anyhow::{Context, Result, ensure};
use js_sys::{Function, Promise};
use std::sync::Arc;
use tercet::glam::vec4;
use tercet::{
    Color, Device, DeviceDesc, ErrorKind, Feature, PassDesc, Pipeline, Rect, Texture, TextureDesc, WindowDesc,
};
use tercet_demo::{Entry, Studio};
use tercet_tests::Survivor;
use tercet_tests::conformance::{CASES, Pause};
use tercet_tests::drawing::{Quad, RGBA, SIZE, WHOLE, over_ground, quads};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function);
}

const PAUSE: Pause =
    || Box::pin(async { _ = JsFuture::from(Promise::new(&mut |resolve, _| set_timeout(&resolve))).await });

/// Without a backend any will do. `canvas` is a `data-raw-handle`.
fn desc(backend: Option<String>, bare: bool, canvas: Option<u32>) -> Result<DeviceDesc, JsError> {
    let window = canvas.map(|id| WindowDesc::new(Arc::new(Canvas(id)), SIZE[0], SIZE[1]));
    let desc = window.into_iter().fold(DeviceDesc::new().validation(true), DeviceDesc::window);
    let desc = backend.map(|name| name.parse()).transpose()?.into_iter().fold(desc, DeviceDesc::backend);
    Ok(if bare { desc.no_extensions() } else { desc })
}

#[wasm_bindgen]
pub struct Tester {
    device: Device,
    bare: bool,
    survivor: Option<Survivor>,
    filler: Option<Pipeline>,
}

#[wasm_bindgen]
impl Tester {
    pub async fn open(backend: Option<String>, bare: bool, canvas: Option<u32>) -> Result<Tester, JsError> {
        Ok(Self { device: tercet::open_async(desc(backend, bare, canvas)?).await?, bare, survivor: None, filler: None })
    }

    pub fn backend(&self) -> String {
        self.device.caps().backend().to_string()
    }

    /// The names of the conformance suite's cases.
    pub fn cases() -> Vec<String> {
        CASES.iter().map(|case| case.name.to_owned()).collect()
    }

    pub async fn run_case(&mut self, index: usize) -> Result<(), JsError> {
        let outcome = CASES[index].run(&mut self.device, PAUSE).await;
        match (outcome, self.silent()) {
            (Err(error), Err(messages)) => Err(exception(error.context(messages))),
            (outcome, silent) => outcome.and(silent).map_err(exception),
        }
    }

    /// Starts the pipeline that the next two methods use.
    pub fn start_filler(&mut self) -> Result<(), JsError> {
        self.filler = Some(self.device.start_pipeline(quads("fill").label("filler").target(RGBA))?);
        Ok(())
    }

    pub async fn wait_for_filler(&mut self) -> Result<(), JsError> {
        let filler = self.filler.context("it was not started").map_err(exception)?;
        while !self.device.poll_pipeline(filler)? {
            PAUSE().await;
        }
        Ok(())
    }

    /// Fills a texture with white, and checks what is read back.
    pub async fn fill_and_read(&mut self) -> Result<(), JsError> {
        let (device, filler) = (&mut self.device, self.filler.context("it was not started").map_err(exception)?);
        let target = device.create_texture(TextureDesc::new("picture", RGBA, SIZE[0], SIZE[1]).target())?;
        let mut pass = device.pass(over_ground(target))?;
        pass.set_pipeline(filler);
        Quad::new(WHOLE, vec4(1.0, 1.0, 1.0, 1.0)).draw(&mut pass);
        device.submit([pass])?;
        match read(device, target).await?.iter().all(|&byte| byte == 255) {
            true => Ok(()),
            false => Err(JsError::new("nothing was drawn, and no call failed")),
        }
    }

    /// Fills the canvas with blue, and its top left corner with orange.
    pub fn present(&mut self) -> Result<(), JsError> {
        let device = &mut self.device;
        let filler = device.create_pipeline(quads("fill").target(device.window_format()))?;
        let mut pass = device.pass(PassDesc::window().clear(Color::new(0.2, 0.4, 0.6, 0.5)))?;
        pass.set_pipeline(filler);
        Quad::new(Rect::new(0, 0, 5, 3), vec4(1.0, 0.6, 0.2, 1.0)).draw(&mut pass);
        device.submit([pass])?;
        device.destroy(filler)?;
        self.silent().map_err(exception)
    }

    /// Draws and checks the scene that must outlive losses. The first call builds it.
    pub async fn check_survivor(&mut self) -> Result<(), JsError> {
        let derivatives = self.device.caps().has(Feature::Derivatives);
        let survivor = self.survivor.take().map_or_else(|| Survivor::new(&mut self.device, derivatives), Ok)?;
        let survivor = self.survivor.insert(survivor);
        survivor.draw(&mut self.device)?;
        survivor.check(read(&mut self.device, survivor.target()).await?).and_then(|()| self.silent()).map_err(exception)
    }

    /// Whether drawing that scene and reading it back fail, and say that the device is lost.
    pub async fn is_lost(&mut self) -> Result<bool, JsError> {
        let survivor = self.survivor.as_ref().context("nothing was drawn").map_err(exception)?;
        let drawn = survivor.draw(&mut self.device);
        match drawn.and(read(&mut self.device, survivor.target()).await) {
            Err(error) if *error.kind() == ErrorKind::DeviceLost => Ok(true),
            outcome => Ok(outcome.map(|_| false)?),
        }
    }

    /// Opens a new backend under the same handles, and refills what it says was lost.
    pub async fn recover(&mut self, backend: Option<String>, canvas: Option<u32>) -> Result<(), JsError> {
        let recovery = tercet::recover_async(&mut self.device, desc(backend, self.bare, canvas)?).await?;
        self.survivor.iter().try_for_each(|survivor| survivor.refill(&mut self.device, &recovery)).map_err(exception)
    }

    /// The RGBA bytes of one of the demo's scenes.
    pub async fn draw_scene(&mut self, name: String, time: f64, width: u32, height: u32) -> Result<Vec<u8>, JsError> {
        let mut draw = || {
            let (device, entry) = (&mut self.device, Entry::named(&name)?);
            let mut studio = Studio::new(device)?;
            let camera = studio.scene(device, entry)?.camera();
            studio.draw(device, entry, camera, time, [width, height])
        };
        let texture = draw().map_err(exception)?;
        let bytes = read(&mut self.device, texture).await?;
        self.silent().map(|()| bytes).map_err(exception)
    }

    fn silent(&mut self) -> Result<()> {
        let messages = self.device.take_validation_messages();
        ensure!(messages.is_empty(), "{} validation messages, the first: {}", messages.len(), messages[0]);
        Ok(())
    }
}

async fn read(device: &mut Device, texture: Texture) -> Result<Vec<u8>, tercet::Error> {
    let readback = device.start_texture_read(texture)?;
    loop {
        match device.poll_read(readback)? {
            Some(bytes) => return Ok(bytes),
            None => PAUSE().await,
        }
    }
}
