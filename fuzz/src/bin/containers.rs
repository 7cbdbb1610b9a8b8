//! Any bytes as a dump: minidump, ELF core, gzip, zstd or zip.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    _ = clrdump_fuzz::analyze(file.path());
});
