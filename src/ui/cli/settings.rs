//! `settings`: shows them all, shows one, or sets one.

use serde_json::{Map, json};

use super::{Reply, Terminal};
use crate::base::error::Result;
use crate::engine::settings::{set, typed};
use crate::home::settings::Settings;

impl Terminal {
    pub(super) fn settings(&mut self, name: Option<&str>, value: Option<&str>) -> Result<Reply> {
        match (name, value) {
            (Some(name), Some(value)) => self.engine.set(name, value)?,
            // On a copy, which only tells whether there is such a setting.
            (Some(name), None) => set(&mut Settings::default(), &self.engine.catalog, name, "")?,
            (None, _) => {}
        }
        let (catalog, home) = (&self.engine.catalog, &self.engine.home);
        let mut shown = Map::new();
        for (key, value) in typed(&home.settings(), catalog) {
            if name.is_none_or(|name| name == key) {
                self.console.line(format!("{key} = {value}"));
                shown.insert(key, value.into());
            }
        }
        Ok(Reply::well(json!({"settings": shown})))
    }
}
