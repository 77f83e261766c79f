//! Every driver workaround that is decided when a device opens.

use super::Row;
use crate::BackendKind::{self, Vulkan, Wgpu};

const ON_VULKAN: &[BackendKind] = &[Wgpu, Vulkan];

macro_rules! workarounds {
    ($($variant:ident $row:tt)*) => {
        /// Something that Tercet does differently because of a driver's fault. See [`Caps::workarounds`].
        ///
        /// [`Caps::workarounds`]: crate::Caps::workarounds
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Workaround {
            $(#[doc(hidden)] $variant,)*
        }

        impl Workaround {
            /// Every workaround.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(super) fn row(self) -> Row {
                match self {
                    $(Self::$variant => Row $row,)*
                }
            }
        }
    };
}

workarounds! {
    NoResolveToSlice {
        name: "no_resolve_to_slice",
        backends: ON_VULKAN,
        drivers: "lavapipe resolves to the first level and layer, whichever is asked for",
        change: "`Feature::ResolveToSlice` is absent",
        source: "Mesa, `lvp_execute.c`",
        applies: |driver| driver.says("llvmpipe"),
    }
}
