//! Installed frameworks and their companions, read from their files.

pub mod builds;
pub mod companions;
pub mod installed;
pub mod named;
pub mod readers;

#[rustfmt::skip] #[allow(unused_imports)] pub mod companion_fit { pub use crate::diagnose::companions::findings; pub use crate::framework::companions::fit::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod companion { pub use crate::framework::companions::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod needs { pub use crate::matching::installed_need::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod variant { pub use crate::matching::variant::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod choices { pub use crate::matching::release_ranges::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod grid { pub use crate::matching::grid::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod harmless { pub use crate::diagnose::harmless::*; } // SHIM
