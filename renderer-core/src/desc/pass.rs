//! What a pass draws to.

use crate::{Label, MAX_COLOR_TARGETS, Slice, Window};

/// A linear colour. On an integer target each number is stored as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Color {
    pub r: f32,
    pub g: f32,
    pub b: f32,
    pub a: f32,
}

#[allow(missing_docs)]
impl Color {
    pub const TRANSPARENT: Self = Self::new(0.0, 0.0, 0.0, 0.0);
    pub const BLACK: Self = Self::new(0.0, 0.0, 0.0, 1.0);
    pub const WHITE: Self = Self::new(1.0, 1.0, 1.0, 1.0);

    pub const fn new(r: f32, g: f32, b: f32, a: f32) -> Self {
        Self { r, g, b, a }
    }

    pub const fn to_array(self) -> [f32; 4] {
        [self.r, self.g, self.b, self.a]
    }
}

/// Pixels, from the top left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Rect {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Rect {
    /// The rectangle whose top left pixel is `x`, `y`.
    pub const fn new(x: u32, y: u32, width: u32, height: u32) -> Self {
        Self { x, y, width, height }
    }
}

/// Where clip space lands in the target.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewport {
    /// The pixels, which must lie inside the target.
    pub rect: Rect,
    /// The depths that clip z of 0 and 1 become.
    pub depth: [f32; 2],
}

impl Viewport {
    /// These pixels, with depths from 0 to 1.
    pub const fn new(rect: Rect) -> Self {
        Self { rect, depth: [0.0, 1.0] }
    }

    setters! {
        /// Sets the depths that clip z of 0 and 1 become.
        depth: [f32; 2],
    }
}

impl From<Rect> for Viewport {
    fn from(rect: Rect) -> Self {
        Self::new(rect)
    }
}

/// What an attachment holds when its pass begins.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Load<T> {
    /// This value everywhere.
    Clear(T),
    /// What it held before.
    Keep,
}

/// A colour texture that a pass draws to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColorAttachment {
    /// The picture.
    pub slice: Slice,
    /// What it holds when the pass begins.
    pub load: Load<Color>,
    /// Whether the result is thrown away. It is then an error to read it until it is cleared or written.
    pub discard: bool,
    /// Where the mean of its samples goes when the pass ends.
    pub resolve: Option<Slice>,
}

impl ColorAttachment {
    /// Cleared to transparent black, and stored.
    pub fn new(slice: impl Into<Slice>) -> Self {
        Self { slice: slice.into(), load: Load::Clear(Color::TRANSPARENT), discard: false, resolve: None }
    }

    /// Sends the mean of its samples to `slice` when the pass ends.
    #[must_use]
    pub fn resolve(mut self, slice: impl Into<Slice>) -> Self {
        self.resolve = Some(slice.into());
        self
    }

    setters! {
        /// Sets what it holds when the pass begins.
        load: Load<Color>,
    }

    flags! {
        /// Throws the result away, which saves a tiled GPU from writing it out.
        discard,
    }
}

impl<T: Into<Slice>> From<T> for ColorAttachment {
    fn from(slice: T) -> Self {
        Self::new(slice)
    }
}

/// A depth texture that a pass tests against.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DepthAttachment {
    /// The picture.
    pub slice: Slice,
    /// Its depth when the pass begins.
    pub load: Load<f32>,
    /// Its stencil when the pass begins, if its format has one.
    pub load_stencil: Load<u8>,
    /// Whether the result is thrown away. It is then an error to read it until it is cleared.
    pub discard: bool,
}

impl DepthAttachment {
    /// Cleared to depth 1 and stencil 0, and stored.
    pub fn new(slice: impl Into<Slice>) -> Self {
        Self { slice: slice.into(), load: Load::Clear(1.0), load_stencil: Load::Clear(0), discard: false }
    }

    setters! {
        /// Sets its depth when the pass begins.
        load: Load<f32>,
        /// Sets its stencil when the pass begins.
        load_stencil: Load<u8>,
    }

    flags! {
        /// Throws the result away, which saves a tiled GPU from writing it out.
        discard,
    }
}

impl<T: Into<Slice>> From<T> for DepthAttachment {
    fn from(slice: T) -> Self {
        Self::new(slice)
    }
}

/// A window as the target of a pass, whose textures the device supplies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WindowTarget {
    /// `None` is the window that the device was opened with.
    pub window: Option<Window>,
    pub color: Load<Color>,
    pub depth: Load<f32>,
    pub stencil: Load<u8>,
}

/// What a pass draws to. Everything is cleared unless it says otherwise.
#[derive(Clone, Debug)]
pub struct PassDesc {
    pub(crate) label: Label,
    pub(crate) window: Option<WindowTarget>,
    pub(crate) colors: [Option<ColorAttachment>; MAX_COLOR_TARGETS],
    /// May exceed the length of `colors`, for the device to refuse.
    pub(crate) color_count: usize,
    pub(crate) depth: Option<DepthAttachment>,
    pub(crate) timed: bool,
}

impl PassDesc {
    /// A pass to textures. Give it a colour attachment, a depth attachment or both.
    pub fn new(label: impl Into<Label>) -> Self {
        let colors = [None; MAX_COLOR_TARGETS];
        Self { label: label.into(), window: None, colors, color_count: 0, depth: None, timed: false }
    }

    /// A pass to the window that the device was opened with. Submitting it presents.
    pub fn window() -> Self {
        Self::presenting(None)
    }

    /// A pass to one of the device's windows. Submitting it presents.
    pub fn to_window(window: Window) -> Self {
        Self::presenting(Some(window))
    }

    fn presenting(window: Option<Window>) -> Self {
        let color = Load::Clear(Color::TRANSPARENT);
        let target = WindowTarget { window, color, depth: Load::Clear(1.0), stencil: Load::Clear(0) };
        Self { window: Some(target), ..Self::new("window") }
    }

    /// Adds the next colour attachment: a [`Texture`](crate::Texture), a [`Slice`] or a [`ColorAttachment`].
    #[must_use]
    pub fn color(mut self, attachment: impl Into<ColorAttachment>) -> Self {
        if let Some(next) = self.colors.get_mut(self.color_count) {
            *next = Some(attachment.into());
        }
        self.color_count += 1;
        self
    }

    /// Sets the depth attachment: a [`Texture`](crate::Texture), a [`Slice`] or a [`DepthAttachment`].
    #[must_use]
    pub fn depth(mut self, attachment: impl Into<DepthAttachment>) -> Self {
        self.depth = Some(attachment.into());
        self
    }

    /// Clears the window, or every colour attachment added so far, to `color`.
    #[must_use]
    pub fn clear(self, color: Color) -> Self {
        self.load_colors(Load::Clear(color))
    }

    /// Clears the window's depth, or the depth attachment set so far, to `depth`.
    #[must_use]
    pub fn clear_depth(mut self, depth: f32) -> Self {
        self.window.iter_mut().for_each(|window| window.depth = Load::Clear(depth));
        self.depth.iter_mut().for_each(|attachment| attachment.load = Load::Clear(depth));
        self
    }

    /// Keeps what the window, or every attachment added so far, holds. A window starts each submission cleared.
    #[must_use]
    pub fn keep(mut self) -> Self {
        if let Some(window) = &mut self.window {
            (window.depth, window.stencil) = (Load::Keep, Load::Keep);
        }
        if let Some(depth) = &mut self.depth {
            (depth.load, depth.load_stencil) = (Load::Keep, Load::Keep);
        }
        self.load_colors(Load::Keep)
    }

    fn load_colors(mut self, load: Load<Color>) -> Self {
        self.window.iter_mut().for_each(|window| window.color = load);
        self.colors.iter_mut().flatten().for_each(|attachment| attachment.load = load);
        self
    }

    setters! {
        /// Sets its name in errors, timings and tools.
        label: impl Into<Label>,
    }

    flags! {
        /// Measures its time on the GPU, for [`Device::take_timings`](crate::Device::take_timings).
        timed,
    }
}
