//! The buttons below a screen.

use crate::catalog::Catalog;
use crate::catalog::component::Component;
use crate::ui::gui::intent::Intent;
use crate::ui::text::{Text, say};

pub struct Footer<C> {
    /// Without an intent it is greyed out.
    pub primary: Option<(String, Option<Intent<C>>)>,
    pub others: Vec<(String, Intent<C>)>,
    /// The names and addresses of those that the main button accepts.
    pub licences: Vec<(String, String)>,
}

impl<C> Default for Footer<C> {
    fn default() -> Self {
        Self { primary: None, others: Vec::new(), licences: Vec::new() }
    }
}

impl<C> Footer<C> {
    pub fn new(label: String, intent: impl Into<Option<Intent<C>>>) -> Self {
        Self { primary: Some((label, intent.into())), ..Self::default() }
    }

    pub fn cancel(text: &Text) -> Self {
        Self::default().with(say!(text, "cancel"), Intent::Cancel)
    }

    /// Adds a button beside the main one, if there is an intent for it.
    pub fn with(mut self, label: String, intent: impl Into<Option<Intent<C>>>) -> Self {
        self.others.extend(intent.into().map(|intent| (label, intent)));
        self
    }

    pub fn accepting(mut self, catalog: &Catalog, components: &[Component]) -> Self {
        let licences = catalog.licences(components).into_iter();
        self.licences = licences.map(|(name, address)| (name.into(), address.into())).collect();
        self
    }
}
