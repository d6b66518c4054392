//! NVIDIA's libraries as they lie on a machine: toolkits, sets, and the wiring that leads to them.

pub mod assemble;
pub mod clutter;
pub mod combination;
pub mod discover;
pub mod headers;
pub mod library;
pub mod recognise;
pub mod set;
pub mod shell;
pub mod wiring;

#[rustfmt::skip] #[allow(unused_imports)] pub mod search {  pub use crate::base::variables::variable; pub use crate::base::search_paths::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod sets { pub use crate::store::installed; pub use crate::store::find; pub use crate::cuda::set::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod need { pub use crate::matching::need::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod set_plan { pub use crate::matching::set_plan::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod unseen { pub use crate::matching::unseen::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod matching { pub use crate::matching::planner::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod links { pub use crate::machine::missing_symbols::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod connect { pub use crate::store::connect::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod verify { pub use crate::store::verify::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod store { pub use crate::store::place::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod wiring_plan { pub use crate::store::connect::ensure_launcher_is_free; pub use crate::cuda::wiring::write::*; } // SHIM
