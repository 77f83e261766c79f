//! A private X server, and plain XCB windows on it: Tercet needs no windowing library.

use anyhow::{Context, Result, bail};
use raw_window_handle::{
    DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WindowHandle, XcbDisplayHandle, XcbWindowHandle,
};
use std::ffi::CString;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicI16, Ordering};
use std::time::{Duration, Instant};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    ColormapAlloc, ConfigureWindowAux, ConnectionExt, CreateWindowAux, ImageFormat, VisualClass, WindowClass,
};
use x11rb::xcb_ffi::XCBConnection;

/// Windows get a cell each, since X keeps no pixels of a covered one.
const CELL: i16 = 100;

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Screen {
    name: String,
    connection: &'static XCBConnection,
    windows: AtomicI16,
    _server: Server,
}

pub struct XWindow {
    screen: Arc<Screen>,
    id: u32,
    /// The bits of a pixel that hold red, green, blue and alpha.
    masks: [u32; 4],
}

impl Screen {
    pub fn start(depth: u8) -> Result<Arc<Self>> {
        let mut xvfb = Command::new("Xvfb");
        // It ends with its last client, should this process abort.
        xvfb.args(["-terminate", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", &format!("800x800x{depth}")]);
        let mut server = Server(xvfb.stdout(Stdio::piped()).spawn().context("cannot start Xvfb")?);
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number)?;
        let name = format!(":{}", number.trim());
        let (connection, _) = XCBConnection::connect(Some(&CString::new(&name[..])?))?;
        // EGL knows a display by this address for as long as the process runs, so no other may get it.
        let connection = Box::leak(Box::new(connection));
        Ok(Arc::new(Self { name, connection, windows: AtomicI16::new(0), _server: server }))
    }

    /// What `DISPLAY` would hold.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn window(self: &Arc<Self>, size: [u32; 2]) -> Result<Arc<XWindow>> {
        self.window_of_depth(size, self.connection.setup().roots[0].root_depth)
    }

    pub fn window_of_depth(self: &Arc<Self>, [width, height]: [u32; 2], depth: u8) -> Result<Arc<XWindow>> {
        let (x, cell) = (self.connection, self.windows.fetch_add(1, Ordering::Relaxed));
        let screen = &x.setup().roots[0];
        let visuals = screen.allowed_depths.iter().filter(|it| it.depth == depth).flat_map(|it| &it.visuals);
        let visuals = visuals.filter(|visual| visual.class == VisualClass::TRUE_COLOR);
        let visual = visuals.min_by_key(|visual| visual.visual_id != screen.root_visual).context("no such visual")?;
        let (id, colormap, root) = (x.generate_id()?, x.generate_id()?, screen.root);
        x.create_colormap(ColormapAlloc::NONE, colormap, root, visual.visual_id)?;
        // A window of another depth than its parent's cannot inherit these.
        let own = CreateWindowAux::new().colormap(colormap).border_pixel(0);
        let (left, top, class) = (cell % 8 * CELL, cell / 8 * CELL, WindowClass::INPUT_OUTPUT);
        x.create_window(depth, id, root, left, top, width as u16, height as u16, 0, class, visual.visual_id, &own)?;
        x.map_window(id)?.check()?;
        let (red, green, blue) = (visual.red_mask, visual.green_mask, visual.blue_mask);
        let alpha = if depth == 32 { !(red | green | blue) } else { 0 };
        Ok(Arc::new(XWindow { screen: self.clone(), id, masks: [red, green, blue, alpha] }))
    }
}

impl XWindow {
    pub fn resize(&self, [width, height]: [u32; 2]) -> Result<()> {
        let size = ConfigureWindowAux::new().width(width).height(height);
        Ok(self.screen.connection.configure_window(self.id, &size)?.check()?)
    }

    /// Waits until every pixel that the server shows is opaque, and within one step of `expected(x, y)`.
    pub fn expect(&self, size: [u32; 2], expected: impl Fn(u32, u32) -> [u8; 3]) -> Result<()> {
        self.expect_channels(size, |x, y| expected(x, y).map(Some))
    }

    /// The same, where a channel of `None` may be anything.
    pub fn expect_channels(&self, size: [u32; 2], expected: impl Fn(u32, u32) -> [Option<u8>; 3]) -> Result<()> {
        let ([width, height], deadline) = (size, Instant::now() + Duration::from_secs(20));
        // A step is one of 255, or one of the window's own if those are coarser.
        let steps = self.masks.map(|mask| (255.0 / largest(mask)).max(1.0));
        loop {
            let mut pixels = self.pixels(size)?.into_iter().zip(0..).map(|(shown, at)| {
                let (x, y) = (at % width, at / width);
                (x, y, shown, expected(x, y))
            });
            let is_right = |shown: &[f32; 4], wanted: &[Option<u8>; 3]| {
                let is_close = |at: usize| wanted[at].is_none_or(|it| (shown[at] - f32::from(it)).abs() <= steps[at]);
                (0..3).all(is_close) && shown[3] == 255.0
            };
            match pixels.find(|(.., shown, wanted)| !is_right(shown, wanted)) {
                None => return Ok(()),
                Some((x, y, shown, wanted)) if Instant::now() > deadline => {
                    bail!("pixel {x}, {y} of {width} by {height} is {shown:?}, not {wanted:?} and opaque")
                }
                Some(_) => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }

    /// Each channel runs from 0 to 255. A window without alpha has 255 there.
    fn pixels(&self, [width, height]: [u32; 2]) -> Result<Vec<[f32; 4]>> {
        let x = self.screen.connection;
        let image = x.get_image(ImageFormat::Z_PIXMAP, self.id, 0, 0, width as u16, height as u16, !0)?.reply()?;
        let pixel_bytes = if image.depth <= 16 { 2 } else { 4 };
        let rows = image.data.chunks(image.data.len() / height as usize);
        let pixels = rows.flat_map(|row| row.chunks(pixel_bytes).take(width as usize));
        let channels = |bytes: &[u8]| {
            let pixel = bytes.iter().rfold(0, |pixel, &byte| pixel << 8 | u32::from(byte));
            self.masks.map(|mask| match mask {
                0 => 255.0,
                _ => ((pixel & mask) >> mask.trailing_zeros()) as f32 * 255.0 / largest(mask),
            })
        };
        Ok(pixels.map(channels).collect())
    }
}

/// The largest value of the channel with this mask.
fn largest(mask: u32) -> f32 {
    mask.unbounded_shr(mask.trailing_zeros()) as f32
}

impl HasWindowHandle for XWindow {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        let handle = XcbWindowHandle::new(self.id.try_into().unwrap());
        // SAFETY: the window lasts as long as its server, which `self` holds.
        Ok(unsafe { WindowHandle::borrow_raw(handle.into()) })
    }
}

impl HasDisplayHandle for XWindow {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        let handle = XcbDisplayHandle::new(NonNull::new(self.screen.connection.get_raw_xcb_connection()), 0);
        // SAFETY: the connection is never closed.
        Ok(unsafe { DisplayHandle::borrow_raw(handle.into()) })
    }
}
