//! cudafit itself: `keep` and `uninstall`.

use serde_json::json;

use super::console::merged;
use super::{Reply, Terminal};
use crate::base::error::{Result, shown};
use crate::home::keep::Kept;
use crate::journal::history;
use crate::ui::text::say;

impl Terminal {
    pub(super) fn keep(&self) -> Result<Reply> {
        let kept = Kept::make(&self.engine.home, &self.engine.program)?;
        self.console.line(say!(self.text(), "kept", path = shown(&kept.program)));
        Ok(Reply::well(json!({"program": kept.program, "menu_entry": kept.menu_entry})))
    }

    pub(super) fn uninstall(&self, yes: bool, force: bool) -> Result<Reply> {
        let text = self.text();
        self.console.tell(say!(text, "uninstall-about"));
        let entries = history::entries(&self.engine.home);
        let changes = text.changes_in_effect(&entries);
        self.console.tell_items(&changes);
        self.console.confirm(&say!(text, "ask-go-on"), yes)?;
        let farewell = self.engine.uninstall(force, &self.progress)?;
        self.console.message("", &text.uninstalled(&farewell));
        Ok(Reply::well(merged(&farewell, json!({"changes": changes}))))
    }
}
