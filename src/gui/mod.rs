//! The window. Screens draw the [`Wizard`] and send commands; only the wizard carries them out.

mod command;
mod frame;
mod launch;
mod proposal;
mod repair;
mod screens;
mod task;
#[cfg(test)]
mod tests;
mod theme;
mod widgets;
mod wizard;
mod work;

pub use launch::run;
use wizard::Wizard;

impl eframe::App for Wizard {
    /// Runs while the window is hidden too, so the work goes on.
    fn logic(&mut self, _: &eframe::egui::Context, _: &mut eframe::Frame) {
        self.poll();
    }

    fn ui(&mut self, ui: &mut eframe::egui::Ui, _: &mut eframe::Frame) {
        for command in frame::show(ui, self) {
            self.apply(command);
        }
    }
}
