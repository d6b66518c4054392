//! `bundle`: everything for another machine, in a folder.

use serde_json::json;

use super::arguments::BundleOptions;
use super::console::merged;
use super::{ALL_WELL, PROBLEM, Terminal};
use crate::base::error::{Error, Result, shown};
use crate::base::files;
use crate::base::os::Os;
use crate::diagnose::finding::Finding;
use crate::engine::creation::{Creation, Request};
use crate::engine::recipient::Recipient;
use crate::engine::support::SupportLog;
use crate::home::settings::Subject;
use crate::machine::snapshot::Machine;
use crate::ui::text::say;

impl Terminal {
    pub(super) fn bundle(&self, options: &BundleOptions) -> Result<u8> {
        let (text, folder, mut engine) =
            (self.text(), files::absolute(&options.output), self.engine.clone());
        let mut log = None;
        for path in &options.from {
            match files::read_text(path)
                .ok()
                .map(|page| SupportLog::parse(&page, path))
                .transpose()?
                .flatten()
            {
                Some(found) => log = Some(found),
                None => engine.sources.folders.push(files::absolute(path)),
            }
        }
        let mut creation = None;
        let recipient = if let Some(path) = &options.project {
            let machine =
                Machine::elsewhere(Os::HOST, engine.driver_for(Os::HOST, &self.progress)?);
            let (request, stock) =
                (Request::of(Subject::Project(files::typed(path))), engine.stock(&self.progress)?);
            let place = engine.folder_for(&request.subject);
            let Some(planned) =
                self.planned((&engine, &stock), &machine, request, &place, options.yes)?
            else {
                return Ok(PROBLEM);
            };
            creation.insert(planned).recipient(&machine)?
        } else {
            match self.recipient(options, log.as_ref())? {
                Ok(recipient) => recipient,
                Err(finding) => return Ok(self.impossible(None, &[finding], json!({}))),
            }
        };
        let (order, stock, matching) = engine.plan_bundle(&recipient, &folder, &self.progress)?;
        let list_wanted = |error: &Error| {
            if error.is_want_of_files() {
                self.console.attach_wanted(engine.wanted(&recipient.machine, &order, &stock, None));
            }
        };
        let Some(combination) = matching.combinations.first() else {
            let impossible =
                || Ok(self.impossible(Some(&order.need), &matching.obstacles, json!({})));
            return engine
                .shortage(&recipient.machine, &order, &stock)
                .inspect(list_wanted)
                .map_or_else(impossible, Err);
        };
        self.show_combination(&order.need, combination, |line| self.console.tell(line));
        text.further(&recipient).into_iter().for_each(|line| self.console.tell(line));
        if !recipient.packages.is_empty() {
            self.console.tell(say!(
                text,
                "changed-packages",
                packages = text.list(&recipient.packages)
            ));
        }
        self.show_licences(
            &creation.as_ref().map_or_else(|| recipient.taken(combination), Creation::taken),
        );
        if options.dry_run {
            self.console.document(self.plan_json(Some(&order.need), Some(combination), &[]));
            return Ok(ALL_WELL);
        }
        self.console.confirm(&say!(text, "ask-licences"), options.yes)?;
        creation
            .iter()
            .try_for_each(|creation| engine.bundle_creation(creation, &folder, &self.progress))?;
        let (plan, bundled) = engine
            .bundle(&recipient, (&order, &stock, combination), &self.progress)
            .inspect_err(list_wanted)?;
        self.console.message("", &text.bundled(&bundled, &folder));
        let document = merged(
            &self.plan_json(Some(&order.need), Some(&plan.combination), &[]),
            json!(bundled),
        );
        self.console.document(merged(&document, json!({"bundle": shown(&folder)})));
        Ok(ALL_WELL)
    }

    fn recipient(
        &self,
        options: &BundleOptions,
        log: Option<&SupportLog>,
    ) -> Result<Result<Recipient, Finding>> {
        let (engine, os) = (&self.engine, options.os.unwrap_or(Os::HOST));
        match (&options.framework, &options.cuda, log) {
            (Some(requirement), ..) => engine.recipient_of_requirement(os, requirement),
            (_, Some(cuda), _) => {
                let cudnn = options.cudnn.as_deref().map(str::parse).transpose()?;
                engine.recipient_of_release(os, &cuda.parse()?, cudnn.as_ref()).map(Ok)
            }
            (.., Some(log)) => engine.recipient_of_log(log),
            _ => engine.recipient_of_twin(options.python.as_deref(), &self.progress),
        }
    }
}
