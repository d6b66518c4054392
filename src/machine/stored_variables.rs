//! Reads the variables that Windows keeps for newly started programs.

use super::variables::StoredVariables;

impl StoredVariables {
    #[cfg(unix)]
    pub fn read() -> Self {
        Self::default()
    }

    #[cfg(windows)]
    pub fn read() -> Self {
        use std::path::PathBuf;

        use super::variables::{PathEntry, Scope, Variable};
        use crate::base::registry;
        use crate::cuda::search;
        let mut stored = Self::default();
        for scope in Scope::ALL {
            let wanted = |name: &String| {
                name.eq_ignore_ascii_case("PATH") || name.to_uppercase().starts_with("CUDA")
            };
            let names = registry::variable_names(scope).into_iter().filter(wanted);
            stored.all.extend(names.filter_map(|name| {
                Some(Variable { scope, value: registry::variable(scope, &name)?, name })
            }));
            let Some(path) = stored.get(scope, "PATH").map(|variable| variable.value.text.clone())
            else {
                continue;
            };
            stored.path.extend(path.split(';').map(|text| {
                let expanded = search::expand_stored(text);
                let folder = PathBuf::from(expanded.trim().trim_matches('"'));
                let on_a_drive = expanded.get(1..3) == Some(":\\")
                    && folder.ancestors().last().is_some_and(|drive| drive.exists());
                let dead = on_a_drive
                    && !text.contains(['%', '"'])
                    && matches!(folder.try_exists(), Ok(false));
                PathEntry { scope, text: text.to_owned(), folder, dead }
            }));
        }
        stored
    }
}
