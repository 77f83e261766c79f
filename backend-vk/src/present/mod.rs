//! Windows: their surfaces and swapchains, and the draw that presents a texture to one.

mod presenter;
mod surface;
mod swapchain;
mod window;

pub use presenter::Presenter;
pub use surface::Surface;
pub use window::VkWindow;
