//! Sizes and times, written as Windows Explorer writes them.

pub fn size(bytes: u64) -> String {
    let megabytes = bytes as f64 / f64::from(1 << 20);
    match bytes {
        0..0x10_0000 => format!("{} KB", bytes.div_ceil(1024)),
        0x10_0000..0x4000_0000 => format!("{megabytes:.0} MB"),
        _ => format!("{:.1} GB", megabytes / 1024.0),
    }
}

pub fn duration(seconds: u64) -> String {
    match seconds {
        0..3600 => format!("{}:{:02}", seconds / 60, seconds % 60),
        _ => format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60),
    }
}

/// Between the GPU's result and the CPU's.
pub fn difference(error: Option<f64>) -> String {
    match error {
        None => "NaN".into(),
        Some(error) if error > 0.0 && error < 0.001 => format!("{error:.0e}"),
        Some(error) => ((error * 1e3).round() / 1e3).to_string(),
    }
}
