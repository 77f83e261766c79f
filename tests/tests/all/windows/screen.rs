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
use x11rb::protocol::xproto::{ConfigureWindowAux, ConnectionExt, CreateWindowAux, ImageFormat, WindowClass};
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
    connection: &'static XCBConnection,
    windows: AtomicI16,
    _server: Server,
}

pub struct XWindow {
    screen: Arc<Screen>,
    id: u32,
}

impl Screen {
    pub fn start() -> Result<Arc<Self>> {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x800x24"]);
        let mut server = Server(xvfb.stdout(Stdio::piped()).spawn().context("cannot start Xvfb")?);
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number)?;
        let (connection, _) = XCBConnection::connect(Some(&CString::new(format!(":{}", number.trim()))?))?;
        // EGL knows a display by this address for as long as the process runs, so no other may get it.
        let connection = Box::leak(Box::new(connection));
        Ok(Arc::new(Self { connection, windows: AtomicI16::new(0), _server: server }))
    }

    pub fn window(self: &Arc<Self>, [width, height]: [u32; 2]) -> Result<Arc<XWindow>> {
        let (x, cell) = (self.connection, self.windows.fetch_add(1, Ordering::Relaxed));
        let (id, root, plain) = (x.generate_id()?, x.setup().roots[0].root, CreateWindowAux::new());
        let (left, top) = (cell % 8 * CELL, cell / 8 * CELL);
        x.create_window(0, id, root, left, top, width as u16, height as u16, 0, WindowClass::INPUT_OUTPUT, 0, &plain)?;
        x.map_window(id)?.check()?;
        Ok(Arc::new(XWindow { screen: self.clone(), id }))
    }
}

impl XWindow {
    pub fn resize(&self, [width, height]: [u32; 2]) -> Result<()> {
        let size = ConfigureWindowAux::new().width(width).height(height);
        Ok(self.screen.connection.configure_window(self.id, &size)?.check()?)
    }

    /// Waits until every pixel that the server shows is within 1 of `expected(x, y)`.
    pub fn expect(&self, [width, height]: [u32; 2], expected: impl Fn(u32, u32) -> [u8; 3]) -> Result<()> {
        let (x, deadline) = (self.screen.connection, Instant::now() + Duration::from_secs(20));
        loop {
            let image = x.get_image(ImageFormat::Z_PIXMAP, self.id, 0, 0, width as u16, height as u16, !0)?.reply()?;
            let mut pixels = image.data.as_chunks().0.iter().zip(0..).map(|(&[b, g, r, _], at)| {
                let (x, y) = (at % width, at / width);
                (x, y, [r, g, b], expected(x, y))
            });
            match pixels.find(|(.., shown, wanted)| shown.iter().zip(wanted).any(|(a, b)| a.abs_diff(*b) > 1)) {
                None => return Ok(()),
                Some((x, y, shown, wanted)) if Instant::now() > deadline => {
                    bail!("pixel {x}, {y} of {width} by {height} is {shown:?}, not {wanted:?}")
                }
                Some(_) => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }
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
