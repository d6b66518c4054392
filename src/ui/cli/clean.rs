//! `clean`.

use serde_json::json;

use super::console::merged;
use super::{ALL_WELL, Terminal};
use crate::base::error::{Result, shown};
use crate::base::usage::UsageError;
use crate::ui::text::{say, size};

impl Terminal {
    /// With no item named it only lists; `--yes` alone tidies PATH, which loses nothing.
    pub(super) fn clean(&self, items: &[String], yes: bool) -> Result<u8> {
        let (text, cleaning) = (self.text(), self.engine.cleaning(&self.progress)?);
        if let Some(name) =
            items.iter().find(|name| !cleaning.offers.iter().any(|(offered, _)| offered == *name))
        {
            return Err(UsageError::UnknownOffer { name: name.chars().take(100).collect() }.into());
        }
        let is_picked =
            |name: &String| items.contains(name) || items.is_empty() && yes && name == "path";
        for toolkit in &cleaning.toolkits {
            self.console.tell(format!(
                "CUDA {}  {}  {}",
                toolkit.release,
                size(toolkit.size),
                shown(&toolkit.path)
            ));
            toolkit.used_by.iter().for_each(|root| {
                self.console.tell(format!("  {}", say!(text, "list-used-by", path = shown(root))))
            });
        }
        for (name, repair) in
            cleaning.offers.iter().filter(|(name, _)| items.is_empty() || is_picked(name))
        {
            self.console.tell(format!("\n[{name}]"));
            self.show_repair(repair, |line| self.console.tell(line));
        }
        let picked: Vec<_> =
            cleaning.offers.iter().map(|(name, _)| name.clone()).filter(is_picked).collect();
        let mut kept = Vec::new();
        if picked.is_empty() {
            self.console.line(if cleaning.offers.is_empty() {
                say!(text, "clean-nothing")
            } else {
                say!(text, "clean-how")
            });
        } else {
            self.console.confirm(&say!(text, "ask-go-on"), yes)?;
            (_, kept) = self.engine.clean(&picked, &self.progress)?;
            self.console.line(say!(text, "clean-done"));
        }
        kept.iter().for_each(|path| self.console.line(say!(text, "undo-kept", path = shown(path))));
        let offers: Vec<_> = cleaning
            .offers
            .iter()
            .map(|(name, repair)| merged(&self.repair_json(repair), json!({"item": name})))
            .collect();
        self.console
            .document(json!({"toolkits": cleaning.toolkits, "items": offers, "cleaned": picked, "kept": kept}));
        Ok(ALL_WELL)
    }
}
