//! `-o`.

use std::fs;

use crate::common::{Clrdump, WINDOWS_CRASH, clrdump, scratch};
use crate::files::{copy, names_in, write};

fn analyze() -> Clrdump {
    clrdump("analyze").arg(WINDOWS_CRASH.dump())
}

#[test]
fn one_run_writes_each_file_in_the_format_of_its_extension() {
    let folder = scratch();
    let outputs = [("a.HTML", "html"), ("a.json", "json"), ("a.md", "markdown"), ("a.txt", "text")];
    write(&folder, "a.json", "an older and longer report".repeat(100_000));
    assert_eq!(analyze().in_folder(&folder).args(outputs.iter().flat_map(|(name, _)| ["-o", name])).text(), "");
    for (name, format) in outputs {
        assert!(
            fs::read_to_string(folder.path().join(name)).unwrap() == analyze().args(["--format", format]).text(),
            "{name}"
        );
    }
    assert_eq!(names_in(&folder), outputs.map(|(name, _)| name));
}

#[test]
fn an_unknown_extension_needs_a_format() {
    let folder = scratch();
    analyze().in_folder(&folder).args(["-o", "a.out"]).fails(2, &["--format"]);
    analyze().in_folder(&folder).args(["-o", "a.out", "--json"]).exits(0);
    assert!(fs::read_to_string(folder.path().join("a.out")).unwrap() == analyze().arg("--json").text());
}

#[test]
fn several_inputs_go_to_one_file() {
    let (folder, both) = (scratch(), || analyze().arg(WINDOWS_CRASH.dump()));
    both().in_folder(&folder).args(["-o", "all.json"]).exits(0);
    assert!(fs::read_to_string(folder.path().join("all.json")).unwrap() == both().arg("--json").text());
}

#[test]
fn an_input_is_never_overwritten_under_any_name() {
    let folder = scratch();
    let inputs = [
        copy(&folder, "app.dmp", WINDOWS_CRASH.dump()),
        write(&folder, "app.json", WINDOWS_CRASH.report().to_string()),
    ];
    for input in inputs {
        let (before, link) = (fs::read(&input).unwrap(), input.with_extension("link"));
        fs::hard_link(&input, &link).unwrap();
        for output in [input.as_os_str(), input.file_name().unwrap(), link.as_os_str()] {
            clrdump("analyze")
                .in_folder(&folder)
                .arg(&input)
                .args(["--json", "-o"])
                .arg(output)
                .fails(2, &["overwrite"]);
        }
        assert!(fs::read(&input).unwrap() == before);
        fs::remove_file(link).unwrap();
    }
}

#[test]
fn a_failed_analysis_leaves_the_old_file() {
    let folder = scratch();
    let old = write(&folder, "a.json", "old");
    clrdump("analyze").arg("missing.dmp").arg("-o").arg(&old).fails(1, &["missing.dmp"]);
    assert_eq!(fs::read_to_string(old).unwrap(), "old");
}

#[test]
fn a_missing_folder_is_named() {
    analyze().args(["-o", "nowhere/a.json"]).fails(1, &["nowhere"]);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_leaves_the_old_file_and_nothing_else() {
    let folder = scratch();
    let old = write(&folder, "a.json", "old");
    let with_small_files = Clrdump::through("/bin/sh").args(["-c", r#"trap "" XFSZ; ulimit -f 8; exec "$@""#, "sh"]);
    let analyze = with_small_files.args([env!("CARGO_BIN_EXE_clrdump"), "analyze"]).arg(WINDOWS_CRASH.dump());
    analyze.arg("-o").arg(&old).fails(1, &["cannot write", "a.json"]);
    assert_eq!(fs::read_to_string(old).unwrap(), "old");
    assert_eq!(names_in(&folder), ["a.json"]);
}
