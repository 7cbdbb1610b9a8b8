//! The inputs that a folder stands for.

use std::path::{Path, PathBuf};

use clrdump::report::Saved;
use clrdump::target::begins_as_dump;
use clrdump::{Error, ErrorCode, Result};

/// The dumps directly in it or, if it has none, its saved reports, in order of name.
pub fn inputs(folder: &Path) -> Result<Vec<PathBuf>> {
    let refuse = |why: &str| Error::new(ErrorCode::Unreadable, format!("{}: {why}", folder.display()));
    let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> =
        listed.map_err(|error| refuse(&format!("cannot list the folder: {error}. Give one that you may read")))?;
    files.retain(|path| !path.is_dir());
    files.sort();
    let (dumps, mut reports): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|path| is_named_as_dump(path) || begins_as_dump(path));
    reports.retain(|path| dumps.is_empty() && Saved::open(path).is_some());
    [dumps, reports].into_iter().find(|found| !found.is_empty()).ok_or_else(|| {
        refuse("the folder holds no dump and no saved report. Folders inside it are not searched, so name those too")
    })
}

/// Such a file counts whatever it holds, so that a broken dump is reported and not passed over.
fn is_named_as_dump(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut parts =
        name.rsplit('.').filter(|part| !["gz", "zst", "zip"].contains(part) && part.parse::<u64>().is_err());
    parts.next().is_some_and(|part| ["dmp", "mdmp", "hdmp", "dump", "core", "coredump"].contains(&part))
}
