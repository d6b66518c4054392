//! The plan for the selection: the libraries that match it, and the steps beside them.

use eframe::egui::{Id, Ui};

use super::{Next, Screen};
use crate::base::error::{Error, shown};
use crate::base::version::Version;
use crate::engine::error::TaskError;
use crate::engine::libraries::Offer;
use crate::engine::plan::Plan;
use crate::finding::{BuildFinding, Finding};
use crate::home::settings::Subject;
use crate::matching::grid::Grid;
use crate::matching::set_plan::SetPlan;
use crate::repair::kind::{Repair, Topic};
use crate::ui::gui::file_dialog::FileDialog;
use crate::ui::gui::intent::{Intent, Intents, Page, Revision, Selection};
use crate::ui::gui::panels::footer::Footer;
use crate::ui::gui::panels::{diagnosis, libraries, steps};
use crate::ui::gui::pictures;
use crate::ui::gui::session::Session;
use crate::ui::gui::widgets::{Mark, Widgets};
use crate::ui::text::{Text, say, size};

const STORE_DIALOG: &str = "another store";

pub struct BrowseForStore;

#[derive(Default)]
pub struct MatchScreen {
    pub store: String,
    archives: String,
    grid: Grid,
}

impl MatchScreen {
    pub fn enter(&mut self, session: &mut Session) {
        session.plan_selection(true);
        let (engine, options) = (session.engine(), &session.planning.request.options);
        self.store = shown(&options.store.clone().unwrap_or_else(|| engine.home.default_store()));
        self.archives = options.own_files.first().map(|folder| shown(folder)).unwrap_or_default();
        let grid = session.planning.plan().and_then(|plan| {
            Some(Grid::new(&engine.catalog, &plan.machine.driver, &plan.offers.first()?.order.need))
        });
        self.grid = grid.unwrap_or_default();
    }

    /// Where the libraries go, and where the person's own archives are.
    fn places(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        plan: &Plan,
        intents: &mut Intents<BrowseForStore>,
    ) {
        let text = &session.text;
        let picked = plan.offers.iter().filter_map(|offer| offer.picked.as_ref());
        let rooms: Vec<_> =
            picked.filter(|(plan, _)| plan.set.is_some()).map(|(_, room)| room).collect();
        if let Some(first) = rooms.first() {
            let needed =
                size(rooms.iter().map(|room| room.needed_bytes).fold(0, u64::saturating_add));
            let free = first.free_bytes.map_or("?".into(), size);
            let space = say!(text, "match-space", needed = needed, free = free);
            ui.row(&say!(text, "match-destination"), space);
            let typed = ui.folder_setting(&say!(text, "match-destination-path"), &mut self.store);
            if let Some(store) = FileDialog::answer(ui.ctx(), Id::unique(STORE_DIALOG)).or(typed) {
                self.store = shown(&store);
                intents.push(Intent::Revise(Revision::Store(store)));
            }
        }
        ui.details(text.dropped_downloads(plan));
        let wants_files = plan.obstacles.iter().any(Finding::is_want_of_files);
        let takes_tensorrt = plan.offers.iter().any(|offer| offer.order.need.tensorrt().is_some());
        if plan.problem.is_some() || wants_files || takes_tensorrt || !rooms.is_empty() {
            let is_open = !plan.wanted.is_empty() || wants_files;
            ui.fold_open(is_open, say!(text, "match-own-files"), "own", |ui| {
                libraries::own_files(ui, session, &mut self.archives, intents);
            });
        }
    }
}

impl Screen for MatchScreen {
    type Command = BrowseForStore;

    fn title(&self, session: &Session) -> Option<String> {
        let steps = &session.planning.plan()?.steps;
        let framework = steps.iter().find_map(Repair::framework_of_builds)?;
        Some(say!(session.text, "title-match-build", framework = framework))
    }

    fn show(&mut self, ui: &mut Ui, session: &Session, intents: &mut Intents<Self::Command>) {
        let Session { text, planning, .. } = session;
        if let Some(problem) = planning.problem() {
            ui.card(|ui| ui.failure(&problem, &say!(text, "failure-not-begun")));
        }
        let Some(plan) = planning.plan() else { return };
        if let Some(main) = plan.diagnosis.findings.iter().find(|one| one.is_mendable())
            && plan.obstacles.is_empty()
        {
            ui.label(text.finding_in_brief(main).text);
        }
        let has_a_build = plan.steps.iter().any(steps::is_another_build);
        for finding in &plan.obstacles {
            diagnosis::finding_beside(ui, Mark::Bad, finding, has_a_build);
        }
        let wants_libraries = planning.request.options.wants(Topic::Libraries);
        if wants_libraries {
            offers(ui, plan, planning.request.options.pick, intents);
        }
        steps::beside_libraries(ui, session, intents);
        if wants_libraries {
            self.places(ui, session, plan, intents);
            particulars(ui, plan, &self.grid, intents);
        } else {
            ui.details(text.dropped_downloads(plan));
        }
    }

    fn footer(&self, session: &Session) -> Footer<Self::Command> {
        let Session { text, survey, planning, route, .. } = session;
        // Such a framework has no libraries to prepare: it is installed with them.
        let mut offers = planning.plan().into_iter().flat_map(|plan| &plan.offers);
        if let Some(Selection::Framework(requirement)) = &survey.selection
            && offers.any(|offer| offer.order.need.brings_own)
        {
            let create = Intent::NewEnvironment(Subject::Framework(requirement.clone()));
            return Footer::new(say!(text, "framework-create"), create);
        }
        if let Some(footer) = steps::other_release(session) {
            return footer;
        }
        let problem = planning.problem();
        if let Some(TaskError::NotEnoughSpace { .. }) = problem.as_ref().and_then(Error::get) {
            return Footer::new(say!(text, "match-other-folder"), Intent::Own(BrowseForStore));
        }
        let is_unanswered = planning.plan().is_some_and(|plan| !plan.is_complete());
        if problem.is_some() && is_unanswered && !planning.is_running() {
            return Footer::new(say!(text, "try-again"), Intent::Revise(Revision::AskAgain));
        }
        let plan = planning.plan().filter(|plan| !plan.is_empty());
        let (is_settled, has_causes) =
            (problem.is_none() && !planning.is_running(), survey.environment().is_some());
        if plan.is_none() && is_settled && has_causes {
            return Footer::new(say!(text, "way-causes"), Intent::Go(Page::Repair));
        }
        let key = plan.map_or("match-download", start_label);
        let details = (has_causes && !route.is_repairing).then_some(Intent::Go(Page::Repair));
        Footer::new(say!(text, key), (plan.is_some() && is_settled).then_some(Intent::Start))
            .with(say!(text, "match-details"), details)
            .accepting(&session.engine().catalog, &plan.map(Plan::licensed).unwrap_or_default())
    }

    fn run(&mut self, _: BrowseForStore, session: &mut Session) -> Next {
        FileDialog::Folder.open(&session.backend.context, Id::unique(STORE_DIALOG));
        Ok(None)
    }
}

fn start_label(plan: &Plan) -> &'static str {
    let takes = || plan.sets.iter().flat_map(|set| &set.combination.takes);
    let brings_cuda = plan.works().any(|work| work.new_gpu_build().is_some());
    if takes().any(|take| !take.at_hand) || brings_cuda {
        "match-download"
    } else if takes().next().is_some() {
        "match-install"
    } else if !plan.repairs.is_empty() {
        "match-repair"
    } else if plan.sets.iter().all(|set| set.need.brings_own) {
        "match-check"
    } else {
        "match-connect"
    }
}

fn offers(ui: &mut Ui, plan: &Plan, pick: usize, intents: &mut Intents<BrowseForStore>) {
    let (text, Some((main, further))) = (ui.text(), plan.offers.split_first()) else { return };
    let (need, combinations) = (&main.order.need, &main.matching.combinations);
    // The step for the build says all that there is to say.
    if need.brings_own && further.is_empty() && plan.repairs.iter().any(Repair::is_of_builds) {
        return;
    }
    let mut option = |ui: &mut Ui, index: usize| {
        let Some(combination) = combinations.get(index) else { return };
        let pair = Text::pair(combination);
        let title = if index == 0 { say!(text, "match-recommended", pair = pair) } else { pair };
        if ui.option(index == pick, &title, |ui| libraries::about(ui, need, combination)) {
            intents.push(Intent::Revise(Revision::Pick(index)));
        }
    };
    option(ui, 0);
    if combinations.len() > 1 {
        ui.fold(say!(text, "match-others", count = combinations.len() - 1), "others", |ui| {
            (1..combinations.len()).for_each(|index| option(ui, index));
        });
    }
    if !further.is_empty() || !plan.repairs.is_empty() {
        ui.section(say!(text, "match-also"));
    }
    for offer in further {
        if let Some((plan, _)) = &offer.picked {
            libraries::card(ui, &plan.need, &plan.combination);
        } else {
            offer.matching.obstacles.iter().for_each(|finding| ui.finding(Mark::Warning, finding));
        }
    }
}

fn particulars(ui: &mut Ui, plan: &Plan, grid: &Grid, intents: &mut Intents<BrowseForStore>) {
    let text = &ui.text();
    libraries::wanted(ui, &plan.wanted);
    let Some(offer) = plan.offers.first() else { return };
    if !grid.rows.is_empty() {
        ui.fold(say!(text, "match-grid"), "grid", |ui| {
            ui.card(|ui| pictures::grid(ui, grid, offer.set().map(|set| &set.combination.cuda)))
        });
    }
    if !offer.matching.rejected.is_empty() {
        ui.fold(say!(text, "match-rejected"), "rejected", |ui| {
            rejected(ui, text, &offer.matching.rejected)
        });
    }
    if let Some(plan) = offer.set().filter(|set| !set.need.brings_own) {
        ui.fold(say!(text, "match-components"), "components", |ui| {
            components(ui, offer, plan, intents)
        });
    }
}

/// Neighbouring releases that lack the same file share a line.
fn rejected(ui: &mut Ui, text: &Text, all: &[(Version, Finding)]) {
    let lacking = |finding: &Finding| match finding {
        Finding::Build(BuildFinding::OtherFileNames { library, .. }) => Some(library.clone()),
        _ => None,
    };
    for run in all.chunk_by(|(_, a), (_, b)| lacking(a).is_some() && lacking(a) == lacking(b)) {
        if let [(first, finding), .., (last, _)] = run {
            let (cuda, library) = (format!("{first}–{last}"), lacking(finding).unwrap_or_default());
            ui.detail(say!(text, "finding-other-file-names", cuda = cuda, library = library));
        } else {
            ui.details(run.iter().map(|(_, finding)| text.finding(finding).text));
        }
    }
}

fn components(ui: &mut Ui, offer: &Offer, plan: &SetPlan, intents: &mut Intents<BrowseForStore>) {
    let text = ui.text();
    ui.details(text.reused(&plan.combination));
    libraries::archives(ui, &plan.combination);
    ui.horizontal_wrapped(|ui| {
        ui.label(say!(text, "match-optional"));
        for &extra in &offer.extras {
            if ui.tick(offer.order.need.extras.contains(&extra), extra.title()) {
                intents.push(Intent::Revise(Revision::Extra(extra)));
            }
        }
    });
    if !plan.combination.lacks.is_empty() {
        ui.detail(text.lacks(&plan.combination));
    }
}
