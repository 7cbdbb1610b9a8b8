//! A library that stands in for a DAC, and misbehaves as `FALSE_DAC` says.

use std::{env, fs, process, thread, time::Duration};

#[unsafe(no_mangle)]
pub extern "C" fn DllMain(_module: usize, _reason: u32, _reserved: usize) -> i32 {
    let file = env::var("FALSE_DAC_FILE").unwrap_or_default();
    match env::var("FALSE_DAC").unwrap().as_str() {
        "crash" => process::abort(),
        "shrink" => fs::File::options().write(true).open(file).unwrap().set_len(1 << 20).unwrap(),
        _ => {
            _ = fs::write(file, process::id().to_string());
            thread::sleep(Duration::MAX);
        }
    }
    1
}
