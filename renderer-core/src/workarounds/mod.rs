//! Driver workarounds: which are in force on an adapter.
//!
//! Backends ask for a workaround by name, never for a vendor or a version. `table.rs` lists them all.

mod overrides;
mod table;

pub use overrides::{Overrides, OverridesError};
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
struct Driver {
    /// The adapter's name and its driver's version, in lower case.
    text: String,
    /// As `std::env::consts::OS` has it.
    os: &'static str,
}

impl Driver {
    fn says(&self, words: &str) -> bool {
        self.text.contains(words)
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
        let driver = Driver { text: format!("{} {}", adapter.name, adapter.driver).to_ascii_lowercase(), os };
        let mut set = Self::default();
        for &workaround in Workaround::ALL {
            let row = workaround.row();
            let is_wanted = overrides.workaround(workaround).unwrap_or_else(|| (row.applies)(&driver));
            if is_wanted && row.backends.contains(&adapter.backend) {
                set.0 |= 1 << workaround as u32;
            }
        }
        set
    }

    /// Whether `workaround` is in force. Constant in a browser, which leaves its code out of the download.
    #[inline(always)]
    pub fn has(self, workaround: Workaround) -> bool {
        !cfg!(target_family = "wasm") && self.0 & 1 << workaround as u32 != 0
    }
}
