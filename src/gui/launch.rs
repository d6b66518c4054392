//! Opens the window, with one renderer after another until one draws.
//!
//! A machine without a driver, or behind Remote Desktop, has no usable OpenGL, and a broken
//! driver can kill the process. So each attempt is noted first, and the next start skips it.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use eframe::egui::{IconData, ViewportBuilder};

use super::Wizard;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::system;
use crate::text::{Language, Text};

/// The values of `CUDAFIT_RENDERER`. WARP is Windows' own software renderer.
const RENDERERS: &[&str] = if cfg!(windows) { &["dx12", "warp", "opengl"] } else { &["opengl"] };

pub fn run(job: Job, language: Language) -> Result<()> {
    system::leave_console();
    let note = job.home.logs().join("renderer-attempt");
    let failed_last =
        fs::read_to_string(&note).ok().and_then(|name| RENDERERS.iter().position(|r| *r == name));
    let mut order = RENDERERS.to_vec();
    order.rotate_left(failed_last.map_or(0, |index| index + 1));
    if let Some(forced) =
        std::env::var("CUDAFIT_RENDERER").ok().filter(|name| RENDERERS.contains(&name.as_str()))
    {
        order.retain(|name| *name == forced);
    }
    let mut detail = String::new();
    for renderer in order {
        let _ = fs::create_dir_all(job.home.logs()).and_then(|()| fs::write(&note, renderer));
        let start = |context: &eframe::CreationContext| {
            let wizard = Wizard::new(job.clone(), language, context.egui_ctx.clone());
            Ok(Box::new(Starting { wizard, note: Some(note.clone()) }) as Box<dyn eframe::App>)
        };
        match catch_unwind(AssertUnwindSafe(|| {
            eframe::run_native("cudafit", options(renderer), Box::new(start))
        })) {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) => detail = error.to_string(),
            Err(_) => detail = format!("{renderer}: panic"),
        }
        if !note.exists() && note.parent().is_some_and(|folder| folder.exists()) {
            break; // It had drawn, so the renderer is not to blame.
        }
    }
    let error = Error::NoWindow { detail };
    if cfg!(windows) {
        let message = Text::new(language).error(&error);
        let words = format!("{}\n\n{}", message.text, message.next.unwrap_or_default());
        rfd::MessageDialog::new().set_title("cudafit").set_description(words).show();
    }
    Err(error)
}

/// Withdraws the note once a few frames have reached the screen.
struct Starting {
    wizard: Wizard,
    note: Option<PathBuf>,
}

impl eframe::App for Starting {
    fn logic(&mut self, context: &eframe::egui::Context, frame: &mut eframe::Frame) {
        if let Some(note) = self.note.take_if(|_| context.cumulative_frame_nr() >= 3) {
            let _ = fs::remove_file(note);
        } else if self.note.is_some() {
            context.request_repaint();
        }
        self.wizard.logic(context, frame);
    }

    fn ui(&mut self, ui: &mut eframe::egui::Ui, frame: &mut eframe::Frame) {
        self.wizard.ui(ui, frame);
    }
}

fn options(renderer: &str) -> eframe::NativeOptions {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png"));
    // This fits 1366 × 768 at 125%.
    let viewport = ViewportBuilder::default()
        .with_app_id("cudafit")
        .with_icon(icon.unwrap_or_else(|_| IconData::default()))
        .with_inner_size([900.0, 540.0])
        .with_min_inner_size([760.0, 440.0]);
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
    use eframe::{egui_wgpu::WgpuSetup, wgpu};
    options.renderer = eframe::Renderer::Wgpu;
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        setup.instance_descriptor.backends = wgpu::Backends::DX12;
        setup.instance_descriptor.backend_options.dx12.shader_compiler = wgpu::Dx12Compiler::Fxc;
        setup.power_preference = wgpu::PowerPreference::LowPower;
        if software {
            setup.native_adapter_selector = Some(std::sync::Arc::new(|adapters, _| {
                let warp = adapters
                    .iter()
                    .find(|adapter| adapter.get_info().device_type == wgpu::DeviceType::Cpu);
                warp.cloned().ok_or_else(|| "no WARP".to_owned())
            }));
        }
    }
    options
}
