//! Driver workarounds: which are in force on an adapter.
//!
//! Backends ask for a workaround by name, never for a vendor or a version. `table.rs` lists them all.

mod overrides;
mod table;

pub use overrides::{Overrides, Probe};
pub use table::Workaround;

use crate::{Adapter, BackendKind};

/// A row of the table.
struct Row {
    name: &'static str,
    backends: &'static [BackendKind],
    drivers: &'static str,
    change: &'static str,
    source: &'static str,
    applies: fn(&Driver) -> bool,
}

/// What the table's rows are matched against.
struct Driver<'a> {
    adapter: &'a Adapter,
    /// As `std::env::consts::OS` has it.
    os: &'static str,
}

impl Driver<'_> {
    fn name_contains(&self, words: &str) -> bool {
        self.adapter.name.contains(words)
    }

    /// Whether it is the GPU maker's own driver for such a GPU. Mesa and ANGLE also name the GPU, but lack its faults.
    fn is_proprietary(&self, gpus: &[&str]) -> bool {
        !self.adapter.driver.contains("Mesa")
            && !self.name_contains("ANGLE")
            && gpus.iter().any(|gpu| self.name_contains(gpu))
    }

    /// Whether it is Mesa's driver for such a GPU.
    fn is_mesa(&self, gpus: &[&str]) -> bool {
        self.adapter.driver.contains("Mesa") && gpus.iter().any(|gpu| self.name_contains(gpu))
    }

    fn is_mesa_before(&self, major: u32, minor: u32) -> bool {
        self.adapter.driver.split_once("Mesa ").is_some_and(|(_, version)| {
            let mut numbers = version.split('.').map_while(|number| number.parse().ok());
            (numbers.next(), numbers.next()) < (Some(major), Some(minor))
        })
    }
}

impl Workaround {
    /// Its name in `TERCET_DRIVER`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The drivers that need it, and their fault.
    pub fn drivers(self) -> &'static str {
        self.row().drivers
    }

    /// What Tercet does differently.
    pub fn change(self) -> &'static str {
        self.row().change
    }

    /// Where the fault is described in public.
    pub fn source(self) -> &'static str {
        self.row().source
    }
}

/// The workarounds in force on one device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Workarounds(u64);

impl Workarounds {
    /// Those that `adapter` needs, as changed by `overrides`. A browser applies its own, so there are none there.
    pub fn new(adapter: &Adapter, overrides: &Overrides) -> Self {
        if cfg!(target_family = "wasm") { Self::default() } else { Self::on(std::env::consts::OS, adapter, overrides) }
    }

    fn on(os: &'static str, adapter: &Adapter, overrides: &Overrides) -> Self {
        let driver = Driver { adapter, os };
        let is_needed = |&workaround: &Workaround| {
            let row = workaround.row();
            row.backends.contains(&adapter.backend)
                && overrides.workaround(workaround).unwrap_or_else(|| (row.applies)(&driver))
        };
        Workaround::ALL.iter().copied().filter(is_needed).fold(Self::default(), Self::with)
    }

    /// These and one more, for a fault that is found by trying.
    #[must_use]
    pub fn with(self, workaround: Workaround) -> Self {
        Self(self.0 | 1 << workaround as u32)
    }

    /// These but one, for a fault that a trial has ruled out.
    #[must_use]
    pub fn without(self, workaround: Workaround) -> Self {
        Self(self.0 & !(1 << workaround as u32))
    }

    /// Whether `workaround` is in force. None is in a browser, which applies its own.
    #[inline(always)]
    pub fn has(self, workaround: Workaround) -> bool {
        !cfg!(target_family = "wasm") && self.0 & 1 << workaround as u32 != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::AdapterKind;
    use BackendKind::{Gl3, Gles2, Gles3, Vulkan, Wgpu};

    fn in_force(os: &'static str, backend: BackendKind, [name, driver]: [&str; 2], overrides: &str) -> String {
        let adapter = Adapter::new(backend, name.into(), driver.into(), AdapterKind::Unknown);
        let found = Workarounds::on(os, &adapter, &overrides.parse().unwrap());
        let names = Workaround::ALL.iter().filter(|&&workaround| found.has(workaround)).map(|found| found.name());
        names.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_driver_gets_its_own_rows() {
        let cases = [
            (
                ("android", Gles3, ["Adreno (TM) 320", "OpenGL ES 3.0 V@84.0"]),
                "reset_scissor_for_window no_multisampling no_program_cache no_timers always_write_color",
            ),
            (
                ("android", Gles3, ["Adreno (TM) 420", "OpenGL ES 3.1 V@140.0"]),
                "no_program_cache no_invalidation unbind_before_deleting no_timers always_write_color",
            ),
            (("android", Gles2, ["Adreno (TM) 205", "OpenGL ES 2.0"]), "no_depth_textures no_unsized_srgb"),
            (("android", Gles3, ["Adreno (TM) 740", "OpenGL ES 3.2 V@0676.0"]), ""),
            (
                ("android", Gles2, ["PowerVR SGX 540", "OpenGL ES 2.0 build 1.8@905891"]),
                "unbind_before_switching clear_by_drawing",
            ),
            (
                ("android", Gles3, ["PowerVR Rogue GE8320", "OpenGL ES 3.2 build 1.13@5776728"]),
                "unbind_before_switching no_texture_storage",
            ),
            (
                ("android", Gles2, ["Vivante GC1000", "OpenGL ES 2.0"]),
                "unbind_before_switching no_program_cache no_derivatives",
            ),
            (("linux", Gles2, ["VC4 V3D 2.1", "OpenGL ES 2.0 Mesa 26.1.6"]), "prove_programs no_gpu no_32_bit_indices"),
            (("linux", Gles2, ["Mali400", "OpenGL ES 2.0 Mesa 26.1.6"]), "prove_programs no_gpu"),
            (("linux", Gles2, ["Mali-400 MP", "OpenGL ES 2.0"]), ""),
            (("linux", Gles2, ["FD205", "OpenGL ES 2.0 Mesa 26.1.6"]), "no_gpu no_frag_depth"),
            (
                ("linux", Gles2, ["Vivante GC400 rev 4652", "OpenGL ES 2.0 Mesa 26.1.6"]),
                "prove_programs no_gpu no_npot",
            ),
            (("android", Gles3, ["Mali-T760", "OpenGL ES 3.1"]), "clear_by_drawing"),
            (("android", Gles3, ["NVIDIA Tegra", "OpenGL ES 3.2 NVIDIA 361.00"]), "no_timers no_fast_math"),
            (("macos", Gl3, ["AMD Radeon Pro 560 OpenGL Engine", "4.1 ATI-4.6.21"]), "no_base_vertex upload_in_chunks"),
            (
                ("macos", Gl3, ["Intel(R) UHD Graphics 630", "4.1 INTEL-18.8.4"]),
                "flush_on_framebuffer_change upload_in_chunks",
            ),
            (
                ("windows", Gl3, ["NVIDIA GeForce RTX 3060/PCIe/SSE2", "4.6.0 NVIDIA 560.94"]),
                "unbind_before_switching no_fast_math",
            ),
            (("linux", Gl3, ["SVGA3D; build: RELEASE; LLVM;", "4.3 (Core Profile) Mesa 22.3.6"]), "no_timers"),
            (
                ("linux", Vulkan, ["llvmpipe (LLVM 15.0.6, 256 bits)", "Vulkan 1.3.230, driver Mesa 22.3.6"]),
                "no_16_bit_windows no_deep_windows opaque_uniform_offsets no_resolve_to_slice",
            ),
            (
                ("linux", Wgpu, ["llvmpipe (LLVM 21.1.8, 256 bits)", "Vulkan llvmpipe Mesa 26.2.3"]),
                "no_resolve_to_slice",
            ),
        ];
        for ((os, backend, adapter), expected) in cases {
            assert_eq!(in_force(os, backend, adapter, ""), expected, "{adapter:?}");
        }
    }

    #[test]
    fn mesa_and_angle_are_not_taken_for_the_driver_of_the_gpus_maker() {
        let vivante = ["Vivante GC2000 rev 5108", "OpenGL ES 2.0 Mesa 26.1.0"];
        assert_eq!(in_force("android", Gles2, vivante, ""), "prove_programs no_gpu");
        assert_eq!(
            in_force("android", Gles3, ["ANGLE (Qualcomm, Adreno (TM) 530)", "OpenGL ES 3.0 (ANGLE 2.1)"], ""),
            ""
        );
        assert_eq!(in_force("linux", Gl3, ["llvmpipe", "4.5 (Core Profile) Mesa 22.3.6"], ""), "");
    }

    #[test]
    fn overrides_turn_rows_on_and_off_for_the_backends_that_have_them() {
        let mali = ["Mali-T760", "OpenGL ES 3.1"];
        assert_eq!(in_force("android", Gles3, mali, "no_timers, -clear_by_drawing,no_resolve_to_slice"), "no_timers");
    }
}
