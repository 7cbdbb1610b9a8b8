//! The bytes are edits to what analysis reads in the dump `FUZZ_DUMP`: the runtime's structures, its
//! heap and its metadata. Each edit is a choice of read, a place in it, and eight bytes to XOR.
#![no_main]

use std::ops::Range;
use std::sync::{LazyLock, Mutex};

use clrdump_fuzz::specimen::Specimen;

static SUBJECT: LazyLock<Mutex<(Specimen, Vec<Range<u64>>)>> = LazyLock::new(|| {
    let specimen = Specimen::of(std::env::var("FUZZ_DUMP").unwrap().as_ref(), tempfile::tempdir().unwrap());
    let aims = specimen.bytes_read();
    Mutex::new((specimen, aims))
});

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    let (specimen, aims) = &mut *SUBJECT.lock().unwrap();
    for edit in edits.as_chunks::<16>().0 {
        let edit = u128::from_le_bytes(*edit);
        let aim = &aims[edit as u32 as usize % aims.len()];
        let offset = aim.start + u64::from((edit >> 32) as u32) % (aim.end - aim.start);
        specimen.write(offset, &(u64::from_le_bytes(specimen.read(offset)) ^ (edit >> 64) as u64).to_le_bytes());
    }
    _ = clrdump_fuzz::analyze(&specimen.path);
    specimen.heal();
});
