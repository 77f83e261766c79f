//! The lowest layer that calls the driver: the instance, the device, and memory.

mod formats;
mod gpu;
mod instance;
mod memory;
mod physical;

pub use gpu::{Gpu, Owned, create_device, with_c_label};
pub use instance::{Instance, offers};
pub use memory::{AllocatedBuffer, Memory};
pub use physical::{PhysicalDevice, describe, usable_devices};
