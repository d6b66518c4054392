//! Work on another thread, so that the window never waits.

use std::sync::mpsc::{self, Receiver, TryRecvError};

use eframe::egui::Context;

use crate::base::control::Control;
use crate::base::error::{Error, Result};
use crate::base::progress::{Event, Progress};
use crate::engine::support::{Activity, crash};

enum Message<T> {
    Event(Box<Event>),
    Ended(Result<T>),
}

/// Dropping it cancels the work.
pub struct Task<T> {
    pub control: Control,
    messages: Receiver<Message<T>>,
}

impl<T: Send + 'static> Task<T> {
    pub fn start(
        context: &Context,
        activity: Activity,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Self {
        let (control, (sender, messages)) = (Control::default(), mpsc::channel());
        let context = context.clone();
        let send = move |message| {
            // Nobody listens once the task is dropped.
            let _ = sender.send(message);
            context.request_repaint();
        };
        let send_event = send.clone();
        let progress = activity
            .recording(control.clone(), move |event| send_event(Message::Event(Box::new(event))));
        std::thread::spawn(move || {
            let outcome = crash::guarded(|| work(&progress));
            if let Some(error) = outcome.as_ref().err().filter(|error| !error.is_cancelled()) {
                activity.failed(error);
            }
            send(Message::Ended(outcome));
        });
        Self { control, messages }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.control.cancel();
    }
}

/// Passes on the events so far. At the end it empties the slot, and gives the outcome.
pub fn poll<T>(slot: &mut Option<Task<T>>, mut on_event: impl FnMut(Event)) -> Option<Result<T>> {
    let outcome = loop {
        match slot.as_ref()?.messages.try_recv() {
            Ok(Message::Event(event)) => on_event(*event),
            Ok(Message::Ended(outcome)) => break outcome,
            Err(TryRecvError::Empty) => return None,
            Err(lost) => break Err(Error::internal(lost)),
        }
    };
    *slot = None;
    Some(outcome)
}

pub fn control<T>(slot: &Option<Task<T>>) -> Option<&Control> {
    slot.as_ref().map(|task| &task.control)
}
