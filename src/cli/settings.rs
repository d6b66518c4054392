//! `settings`: shows them all, shows one, or sets one.

use serde_json::{Map, json};

use super::{ALL_WELL, Terminal};
use crate::error::Result;

impl Terminal {
    pub(super) fn settings(&self, name: Option<&str>, value: Option<&str>) -> Result<u8> {
        let (catalog, home) = (&self.job.catalog, &self.job.home);
        if let Some(name) = name {
            // On a copy first, so that a wrong name or value changes nothing.
            home.settings().set(catalog, name, value.unwrap_or_default())?;
            if let Some(value) = value {
                home.update_settings(|settings| _ = settings.set(catalog, name, value))?;
            }
        }
        let mut shown = Map::new();
        for (key, value) in home.settings().typed(catalog) {
            if name.is_none_or(|name| name == key) {
                self.console.line(format!("{key} = {value}"));
                shown.insert(key, value.into());
            }
        }
        self.console.document(json!({"settings": shown}));
        Ok(ALL_WELL)
    }
}
