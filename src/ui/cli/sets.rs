//! What cudafit did, and the way back: `list`, `history`, `undo` and `remove`.

use std::io::IsTerminal;
use std::path::PathBuf;

use serde_json::json;

use super::{ALL_WELL, Terminal};
use crate::base::error::{Error, Result, shown};
use crate::engine::history::set_aside;
use crate::journal::entry::Entry;
use crate::journal::history;
use crate::store;
use crate::ui::text::{say, size};

impl Terminal {
    pub(super) fn list(&self) -> Result<u8> {
        let (text, mut listed) = (self.text(), Vec::new());
        let entries = history::entries(&self.engine.home);
        for set in store::installed(&self.engine.home) {
            let (manifest, sites) = (&set.manifest, history::sites_using(&entries, &set.path));
            self.console.line(format!(
                "{}  {}\n  {}",
                set.name(),
                size(set.bytes()),
                shown(&set.path)
            ));
            self.console.line(format!("  {}", text.components(&manifest.components)));
            for site in &sites {
                self.console.line(format!("  {}", say!(text, "list-used-by", path = shown(site))));
            }
            listed.push(json!({"name": set.name(), "path": set.path, "cuda": manifest.cuda, "cudnn": manifest.cudnn,
                "components": manifest.components, "size": set.bytes(), "used_by": sites}));
        }
        if listed.is_empty() {
            self.console.line(say!(text, "list-empty"));
        }
        self.console.document(json!({"sets": listed}));
        Ok(ALL_WELL)
    }

    pub(super) fn history(&self) -> Result<u8> {
        let (text, mut listed) = (self.text(), Vec::new());
        for entry in history::entries(&self.engine.home) {
            let (action, state) =
                (text.of("action", &entry.action).text, text.of("state", &entry.state).text);
            self.console.line(format!("{}  {}  {action}  [{state}]", entry.id, entry.local_time()));
            text.changes(&entry)
                .iter()
                .for_each(|change| self.console.line(format!("    {change}")));
            let aside = set_aside(&entry);
            aside.iter().for_each(|(folder, bytes)| {
                self.console.line(format!("    {}", text.set_aside(folder, *bytes)))
            });
            for folder in entry.kept() {
                self.console
                    .line(format!("    {}", say!(text, "undo-kept", path = shown(&folder))));
            }
            listed.push(json!({"number": entry.id, "aside_bytes": aside.iter().map(|(_, bytes)| bytes).sum::<u64>(), "time": entry.time, "action": entry.action, "state": entry.state,
                "changes": text.changes(&entry), "can_be_undone": entry.can_be_undone(), "kept": entry.kept()}));
        }
        if listed.is_empty() {
            self.console.line(say!(text, "history-empty"));
        }
        self.console.document(json!({"entries": listed}));
        Ok(ALL_WELL)
    }

    pub(super) fn undo(&self, number: Option<u32>, yes: bool, force: bool) -> Result<u8> {
        let text = self.text();
        let may_ask = !yes && !force && std::io::stdin().is_terminal();
        let consent = |entry: &Entry, obstacles: &[Error]| {
            self.console.tell(say!(text, "undo-will"));
            text.changes(entry).iter().for_each(|change| self.console.tell(format!("  {change}")));
            // Unless it is passed over, the first of them is told as the error.
            let told = obstacles.iter().skip(usize::from(yes && !force));
            told.for_each(|obstacle| self.console.tell(text.error(obstacle).text));
            match may_ask && !obstacles.is_empty() {
                true => self.console.confirm(&say!(text, "ask-undo-anyway"), false),
                false => self.console.confirm(&say!(text, "ask-go-on"), yes),
            }
        };
        let undone = self.engine.undo(number, force || may_ask, consent, &self.progress)?;
        let Some(entry) = undone else {
            self.console.line(say!(text, "undo-nothing"));
            self.console.document(json!({"undone": null}));
            return Ok(ALL_WELL);
        };
        self.console.line(say!(text, "undo-done"));
        let kept = entry.kept();
        kept.iter()
            .for_each(|folder| self.console.line(say!(text, "undo-kept", path = shown(folder))));
        self.console
            .document(json!({"undone": entry.id, "changes": text.changes(&entry), "kept": kept}));
        Ok(ALL_WELL)
    }

    /// Naming the set is consent enough, unless an environment depends on it.
    pub(super) fn remove(&self, name: &str, yes: bool) -> Result<u8> {
        let text = self.text();
        let consent = |users: &[PathBuf]| {
            users.iter().for_each(|site| {
                self.console.tell(say!(text, "remove-in-use", path = shown(site)))
            });
            self.console.confirm(&say!(text, "ask-go-on"), yes || users.is_empty())
        };
        let (set, unwired) = self.engine.remove(name, consent, &self.progress)?;
        self.console.line(say!(
            text,
            "remove-done",
            path = shown(&set.path),
            size = size(set.bytes())
        ));
        let kept = Vec::from_iter(set.path.exists().then_some(&set.path));
        kept.iter().for_each(|path| self.console.line(say!(text, "undo-kept", path = shown(path))));
        self.console.document(json!({"removed": set.path, "unwired": unwired, "kept": kept}));
        Ok(ALL_WELL)
    }
}
