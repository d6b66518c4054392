//! `bundle`: everything for another machine, in a folder.

use serde_json::json;

use super::arguments::BundleOptions;
use super::console::merged;
use super::{ALL_WELL, Terminal, chosen};
use crate::diagnose::Finding;
use crate::error::{Error, Result, shown};
use crate::files;
use crate::job::Recipient;
use crate::os::Os;
use crate::plan::Need;
use crate::support::SupportLog;
use crate::text::say;

impl Terminal {
    pub(super) fn bundle(&self, options: &BundleOptions) -> Result<u8> {
        let (text, folder, mut job) =
            (self.text(), files::absolute(&options.output), self.job.clone());
        let mut log = None;
        for path in &options.from {
            match files::read_text(path)
                .ok()
                .map(|page| SupportLog::parse(&page, path))
                .transpose()?
                .flatten()
            {
                Some(found) => log = Some(found),
                None => job.sources.folders.push(files::absolute(path)),
            }
        }
        let recipient = match self.recipient(options, log.as_ref())? {
            Ok(recipient) => recipient,
            Err(finding) => return Ok(self.impossible(None, &[finding], json!({}))),
        };
        let (order, stock, matching) = job.plan_bundle(&recipient, &folder, &self.progress)?;
        let list_wanted = |error: &Error| {
            if error.is_want_of_files() {
                self.console.attach_wanted(job.wanted(&recipient.machine, &order, &stock, None));
            }
        };
        let Some(combination) = matching.combinations.first() else {
            let impossible =
                || Ok(self.impossible(Some(&order.need), &matching.obstacles, json!({})));
            return job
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
        self.show_licences(combination);
        if options.dry_run {
            self.console.document(self.plan_json(Some(&order.need), Some(combination), &[]));
            return Ok(ALL_WELL);
        }
        self.console.confirm(&say!(text, "ask-licences"), options.yes)?;
        let (plan, bundled) = job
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
        let (catalog, os) = (&*self.job.catalog, options.os.unwrap_or(Os::HOST));
        let mut further = Vec::new();
        let need = match (&options.framework, &options.cuda, log) {
            (Some(requirement), ..) => Need::of_requirement(catalog, os, requirement)?,
            (_, Some(cuda), _) => {
                let cudnn = options.cudnn.as_deref().map(str::parse).transpose()?;
                Ok(Need::of_release(catalog, os, &cuda.parse()?, cudnn.as_ref())?)
            }
            (.., Some(log)) => return self.job.recipient_of_log(log),
            // An environment here stands for its twin there, which has none of this machine's libraries.
            _ => {
                let machine = self.look(options.python.as_deref())?;
                let environment = chosen(&machine, options.python.as_deref())
                    .map_err(|_| Error::NothingToBundle)?;
                let mut needs = Need::of_environment(catalog, &machine, environment);
                needs.sort_by_key(Result::is_err);
                let mut needs = needs.into_iter();
                let need = needs.next().ok_or(Error::NothingToBundle)?;
                further.extend(needs.flatten().filter(|need| !need.brings_own));
                let python =
                    environment.python.as_ref().map(|version| (version.series(), version.series()));
                need.map(|need| Need { python, ..need })
            }
        };
        Ok(need.map(|need| {
            let mut recipient = self.job.recipient_of_need(need);
            recipient.further = further;
            recipient
        }))
    }
}
