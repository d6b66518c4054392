//! `clean`.

use serde_json::json;

use super::console::merged;
use super::{Reply, Terminal};
use crate::base::error::{Result, shown};
use crate::base::usage::UsageError;
use crate::ui::text::{say, size};

impl Terminal {
    /// With no item named it only lists; `--yes` alone tidies PATH, which loses nothing.
    pub(super) fn clean(&self, items: &[String], yes: bool) -> Result<Reply> {
        let (text, cleaning) = (self.text(), self.engine.cleaning(&self.progress)?);
        if let Some(name) =
            items.iter().find(|name| !cleaning.offers.iter().any(|(offered, _)| offered == *name))
        {
            return Err(UsageError::UnknownOffer { name: name.chars().take(100).collect() }.into());
        }
        let is_picked =
            |name: &String| items.contains(name) || items.is_empty() && yes && name == "path";
        for toolkit in &cleaning.toolkits {
            let (release, path) = (&toolkit.release, shown(&toolkit.path));
            self.console.tell(format!("CUDA {release}  {}  {path}", size(toolkit.size)));
            self.console.tell_items(toolkit.used_by.iter().map(|root| text.used_by(root)));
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
            let key = if cleaning.offers.is_empty() { "clean-nothing" } else { "clean-how" };
            self.console.line(say!(text, key));
        } else {
            self.console.confirm(&say!(text, "ask-go-on"), yes)?;
            (_, kept) = self.engine.clean(&picked, &self.progress)?;
            self.console.line(say!(text, "clean-done"));
        }
        self.console.lines(kept.iter().map(|path| text.kept(path)));
        let offer =
            |(name, repair): &(_, _)| merged(&self.repair_json(repair), json!({"item": name}));
        let offers: Vec<_> = cleaning.offers.iter().map(offer).collect();
        let document = json!({"toolkits": cleaning.toolkits, "items": offers, "cleaned": picked, "kept": kept});
        Ok(Reply::well(document))
    }
}
