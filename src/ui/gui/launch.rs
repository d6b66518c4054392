//! Opens the window, with one renderer after another until one draws.
//!
//! A machine without a driver, or behind Remote Desktop, has no usable OpenGL, and a broken
//! driver can kill the process. So each attempt is noted first, and later starts pass it over.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use eframe::egui::{IconData, ViewportBuilder};
use serde::Serialize;

use super::wizard::Wizard;
use crate::base::env::Env;
use crate::base::erase::{Proof, erase};
use crate::base::error::{Error, Failure, Result, RunError};
use crate::base::system;
use crate::engine::Engine;
use crate::engine::support::crash;
use crate::ui::text::{Language, Message};

/// With a title bar and the taskbar, this fits 1366 × 768 at 125%.
pub const SIZE: [f32; 2] = [900.0, 520.0];
pub const SMALLEST_SIZE: [f32; 2] = [760.0, 440.0];

/// The values of `CUDAFIT_RENDERER`. WARP is Windows' own software renderer.
const RENDERERS: &[&str] = if cfg!(windows) { &["dx12", "warp", "opengl"] } else { &["opengl"] };

pub fn run(engine: Engine, language: Language) -> Result<()> {
    system::leave_console();
    let attempts = Attempts(engine.home.logs().join("renderer-attempt"));
    let (crashed, forced) = (attempts.unfinished(), engine.env.text("CUDAFIT_RENDERER"));
    let order: Vec<_> = match RENDERERS.iter().find(|name| forced.as_deref() == Some(name)) {
        Some(name) => vec![name],
        // A crash of the only one may have been chance, and there is nothing else to try.
        None => RENDERERS
            .iter()
            .filter(|name| RENDERERS.len() == 1 || !crashed.contains(name))
            .collect(),
    };
    let mut failure = Error::from(WindowError::NoRenderer);
    for &renderer in order {
        attempts.note(renderer, true);
        let drew = Arc::new(AtomicBool::new(false));
        let start = |context: &eframe::CreationContext| {
            let wizard = Wizard::new(engine.clone(), language, context.egui_ctx.clone());
            let starting =
                Starting { wizard, attempts: attempts.clone(), renderer, drew: drew.clone() };
            Ok(Box::new(starting) as Box<dyn eframe::App>)
        };
        let outcome = crash::guarded(|| {
            eframe::run_native("cudafit", options(renderer), Box::new(start))
                .map_err(|error| Error::from(WindowError::NoWindow { detail: error.to_string() }))
        });
        match outcome {
            _ if drew.load(Ordering::Relaxed) => return outcome,
            Ok(()) => {
                attempts.note(renderer, false);
                return Ok(());
            }
            // After a panic the next renderer may fail for that alone, so it is not tried again.
            Err(error) if matches!(error.get(), Some(RunError::Crashed { .. })) => failure = error,
            Err(error) => {
                attempts.note(renderer, false);
                failure = error;
            }
        }
    }
    if matches!(failure.get(), Some(WindowError::NoRenderer)) {
        // By the next start the driver may have been mended.
        attempts.forget();
    }
    Err(match failure.get() {
        Some(RunError::Crashed { path }) => WindowError::NoWindow { detail: path.clone() }.into(),
        _ => failure,
    })
}

/// For whoever double-clicked, and has no terminal to read an error in.
pub fn alert(env: &Env, message: &Message) {
    let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env.get(name).is_some());
    if cfg!(windows) || has_display && !std::io::IsTerminal::is_terminal(&std::io::stderr()) {
        let words = format!("{}\n\n{}", message.text, message.next.as_deref().unwrap_or_default());
        rfd::MessageDialog::new().set_title("cudafit").set_description(words).show();
    }
}

/// A file with the renderers that were started and never drew, one to a line.
#[derive(Clone)]
struct Attempts(PathBuf);

impl Attempts {
    fn unfinished(&self) -> Vec<&'static str> {
        let noted = fs::read_to_string(&self.0).unwrap_or_default();
        RENDERERS.iter().copied().filter(|name| noted.lines().any(|line| line == *name)).collect()
    }

    fn forget(&self) {
        let names_renderers = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes).lines().all(|line| RENDERERS.contains(&line))
        };
        let _ = erase(&self.0, Proof::Content(&names_renderers));
    }

    fn note(&self, renderer: &'static str, started: bool) {
        let mut names = self.unfinished();
        names.retain(|name| *name != renderer);
        names.extend(started.then_some(renderer));
        if names.is_empty() {
            self.forget();
        } else if self.0.parent().is_some_and(|folder| fs::create_dir_all(folder).is_ok()) {
            let _ = fs::write(&self.0, names.join("\n"));
        }
    }
}

/// Withdraws the note once a few frames have reached the screen.
struct Starting {
    wizard: Wizard,
    attempts: Attempts,
    renderer: &'static str,
    drew: Arc<AtomicBool>,
}

impl eframe::App for Starting {
    fn logic(&mut self, context: &eframe::egui::Context, frame: &mut eframe::Frame) {
        if context.cumulative_frame_nr() < 3 {
            context.request_repaint();
        } else if !self.drew.swap(true, Ordering::Relaxed) {
            self.attempts.note(self.renderer, false);
        }
        self.wizard.logic(context, frame);
    }

    fn ui(&mut self, ui: &mut eframe::egui::Ui, frame: &mut eframe::Frame) {
        self.wizard.ui(ui, frame);
    }
}

fn options(renderer: &str) -> eframe::NativeOptions {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../../assets/icon.png"));
    let viewport = ViewportBuilder::default()
        .with_app_id("cudafit")
        .with_icon(icon.unwrap_or_else(|_| IconData::default()))
        .with_inner_size(SIZE)
        .with_min_inner_size(SMALLEST_SIZE);
    let options = eframe::NativeOptions {
        viewport,
        centered: true,
        renderer: eframe::Renderer::Glow,
        ..Default::default()
    };
    match renderer {
        #[cfg(windows)]
        "dx12" | "warp" => with_dx12(options, renderer == "warp"),
        _ => options,
    }
}

/// The defaults would also start Vulkan, prefer the very GPU that is under repair, and take any
/// `dxcompiler.dll` on PATH.
#[cfg(windows)]
fn with_dx12(mut options: eframe::NativeOptions, software: bool) -> eframe::NativeOptions {
    use eframe::egui_wgpu::WgpuSetup;
    use eframe::wgpu;
    options.renderer = eframe::Renderer::Wgpu;
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        setup.instance_descriptor.backends = wgpu::Backends::DX12;
        setup.instance_descriptor.backend_options.dx12.shader_compiler = wgpu::Dx12Compiler::Fxc;
        setup.power_preference = wgpu::PowerPreference::LowPower;
        if software {
            setup.native_adapter_selector = Some(Arc::new(|adapters, _| {
                let warp = adapters
                    .iter()
                    .find(|adapter| adapter.get_info().device_type == wgpu::DeviceType::Cpu);
                warp.cloned().ok_or_else(|| "no WARP".to_owned())
            }));
        }
    }
    options
}

/// The window did not open.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum WindowError {
    NoWindow { detail: String },
    NoRenderer,
}

impl Failure for WindowError {}
