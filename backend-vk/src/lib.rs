//! Tercet's Vulkan backend.
