//! The window, on a private X server.

use crate::{demo, drawn, printed};
use anyhow::{Context, Result, bail, ensure};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tercet::BACKENDS;
use tercet_parity::{Difference, Picture};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ClientMessageEvent, ConnectionExt, EventMask, ImageFormat};
use x11rb::rust_connection::RustConnection;

/// The width of the panel.
const PANEL: u32 = 350;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

struct Desktop {
    demo: Running,
    x: RustConnection,
    display: String,
    messages: tempfile::NamedTempFile,
    _server: Running,
}

impl Desktop {
    fn start(arguments: &str) -> Result<Self> {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "800x600x24"]);
        let mut server = Running(xvfb.stdout(Stdio::piped()).spawn().context("cannot start Xvfb")?);
        let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().context("Xvfb failed")??;
        let (display, messages) = (format!(":{number}"), tempfile::NamedTempFile::new()?);
        let (x, _) = x11rb::connect(Some(&display))?;
        let variables = [("DISPLAY", &display[..]), ("WINIT_X11_SCALE_FACTOR", "1")];
        let demo = Running(demo(arguments).envs(variables).stderr(messages.reopen()?).spawn()?);
        Ok(Self { demo, x, display, messages, _server: server })
    }

    fn until<T>(&mut self, what: &str, mut look: impl FnMut(&mut Self) -> Result<Option<T>>) -> Result<T> {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let has_ended = self.demo.0.try_wait()?.is_some();
            match look(self)? {
                Some(found) => return Ok(found),
                None if has_ended || Instant::now() > deadline => {
                    bail!("waited in vain for {what}: {}", std::fs::read_to_string(&self.messages)?)
                }
                None => std::thread::sleep(Duration::from_millis(30)),
            }
        }
    }

    fn titled(&mut self, title: &str) -> Result<u32> {
        self.until(title, |Self { x, .. }| {
            let name =
                |window| x.get_property(false, window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 99).ok()?.reply().ok();
            let windows = x.query_tree(x.setup().roots[0].root)?.reply()?.children;
            Ok(windows.into_iter().find(|&window| name(window).is_some_and(|name| name.value == title.as_bytes())))
        })
    }

    fn input(&self, arguments: &str) {
        printed(Command::new("xdotool").env("DISPLAY", &self.display).args(arguments.split_whitespace()));
    }

    fn capture(&self, window: u32, left: u32, [width, height]: [u32; 2]) -> Result<Picture> {
        let image = self.x.get_image(ImageFormat::Z_PIXMAP, window, left as i16, 0, width as u16, height as u16, !0)?;
        let rgba = image.reply()?.data.as_chunks().0.iter().flat_map(|&[b, g, r, _]| [r, g, b, 255]).collect();
        Ok(Picture::new(width, height, rgba)?)
    }

    /// Waits until the view beside the panel matches `picture`, or until it no longer does.
    fn view(&mut self, window: u32, picture: &Picture, matches: bool) -> Result<()> {
        self.until(if matches { "the picture that `--out` draws" } else { "another picture" }, |desktop| {
            let shown = desktop.capture(window, PANEL, [picture.width(), picture.height()])?;
            Ok((Difference::between(&shown, picture).is_match() == matches).then_some(()))
        })
    }

    /// What a window manager does for the close button.
    fn close(&self, window: u32) -> Result<()> {
        let atom = |name: &str| -> Result<u32> { Ok(self.x.intern_atom(false, name.as_bytes())?.reply()?.atom) };
        let event = ClientMessageEvent::new(32, window, atom("WM_PROTOCOLS")?, [atom("WM_DELETE_WINDOW")?, 0, 0, 0, 0]);
        Ok(self.x.send_event(false, window, EventMask::NO_EVENT, event)?.check()?)
    }

    fn ends_cleanly(mut self) -> Result<()> {
        let status = self.until("the end", |desktop| Ok(desktop.demo.0.try_wait()?))?;
        let messages = std::fs::read_to_string(&self.messages)?;
        ensure!(status.success() && !messages.contains("error:"), "{status}: {messages}");
        Ok(())
    }
}

#[test]
fn it_keeps_its_settings_through_every_backend_takes_input_and_closes() -> Result<()> {
    const SCENE: &str = "--scene outline --time 1 --set line_color=4,0,0";
    let pictures = ["160x120", "131x150"].map(|size| drawn(&format!("{SCENE} --backend gl3 --size {size}")));
    let mut desktop = Desktop::start(&format!("{SCENE} --backend {} --size {}x120", BACKENDS[0], PANEL + 160))?;
    let mut window = 0;
    for (backend, picture) in BACKENDS.iter().zip(pictures.iter().cycle()) {
        if window != 0 {
            desktop.input("key b");
        }
        window = desktop.titled(&format!("Tercet: outline on {backend}"))?;
        // At a new size, what the last backend left on the screen cannot pass for this one's.
        desktop.input(&format!(
            "windowfocus {window} windowsize {window} {} {}",
            PANEL + picture.width(),
            picture.height()
        ));
        desktop.view(window, picture, true).with_context(|| format!("on {backend}"))?;
        ensure!(!desktop.capture(window, 0, [PANEL - 20, 100])?.is_flat(), "{backend} draws no panel");
    }

    let (last, picture) = (BACKENDS[BACKENDS.len() - 1], &pictures[(BACKENDS.len() - 1) % 2]);
    for (title, is_single) in [(format!("{last} against {}", BACKENDS[0]), false), (last.to_string(), true)] {
        desktop.input("key d");
        desktop.titled(&format!("Tercet: outline on {title}"))?;
        desktop.view(window, picture, is_single)?;
        // The two backends' pictures stand side by side, under their names.
        desktop.until("both pictures", |desktop| {
            let size = [picture.width() / 2, picture.height() / 2];
            let is_lit = |left| -> Result<bool> {
                let shown = desktop.capture(window, left, size)?;
                Ok((0..size[0]).any(|x| shown.pixel(x, 50)[0] > 128))
            };
            Ok((is_single || is_lit(PANEL)? && is_lit(PANEL + size[0])?).then_some(()))
        })?;
    }

    desktop.input(&format!("mousemove --window {window} {} 60 mousedown 1", PANEL + 60));
    // The pointer stays over the view, however late the demo sees the press.
    let mut places = (PANEL + 61..PANEL + 120).cycle();
    desktop.until("a drag to turn the camera", |desktop| {
        desktop.input(&format!("mousemove --window {window} {} 60", places.next().unwrap()));
        let shown = desktop.capture(window, PANEL, [picture.width(), picture.height()])?;
        Ok((!Difference::between(&shown, picture).is_match()).then_some(()))
    })?;
    desktop.input("mouseup 1");
    desktop.close(window)?;
    desktop.ends_cleanly()
}

#[test]
fn a_key_that_is_held_shows_one_scene_more_and_another_quits() -> Result<()> {
    let mut desktop = Desktop::start(&format!("--backend gles2 --scene water --size {}x40", PANEL + 64))?;
    let window = desktop.titled("Tercet: water on gles2")?;
    // The X server repeats a key after 0.66 s.
    desktop.input(&format!("windowfocus --sync {window} keydown n sleep 1.5 keyup n"));
    desktop.titled("Tercet: outline on gles2")?;
    desktop.input("key b");
    desktop.titled(&format!("Tercet: outline on {}", BACKENDS[0]))?;
    desktop.input("key Escape");
    desktop.ends_cleanly()
}
