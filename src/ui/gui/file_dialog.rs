//! The system's dialog for a path. It runs on another thread, and leaves its answer under an id.

use std::path::PathBuf;

use eframe::egui::{Context, Id};

use crate::base::files;

pub enum FileDialog {
    File,
    Folder,
    /// With the file that is proposed.
    Save(PathBuf),
}

impl FileDialog {
    pub fn open(self, context: &Context, id: Id) {
        let context = context.clone();
        std::thread::spawn(move || {
            if let Some(path) = self.ask() {
                context.data_mut(|data| data.insert_temp(id, path));
                context.request_repaint();
            }
        });
    }

    pub fn answer(context: &Context, id: Id) -> Option<PathBuf> {
        context.data_mut(|data| data.remove_temp(id))
    }

    fn ask(self) -> Option<PathBuf> {
        let dialog = rfd::FileDialog::new();
        match self {
            Self::File => dialog.pick_file(),
            Self::Folder => dialog.pick_folder(),
            Self::Save(path) => dialog
                .set_directory(path.parent()?)
                .set_file_name(files::file_name(&path))
                .save_file(),
        }
    }
}
