//! Any bytes as a saved report, rendered in every format and compared with itself.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(saved) = clrdump::report::Saved::of(Vec::from(bytes)) else { return };
    if let (Ok(report), Ok(old), Ok(new)) = (saved.analysis(), saved.heap(), saved.heap()) {
        clrdump_fuzz::render_every_format(&report);
        _ = clrdump::analysis::diff(old, new, None);
    }
});
