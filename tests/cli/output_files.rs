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
fn a_place_that_cannot_be_written_is_named_before_the_dump_is_read() {
    let folder = scratch();
    fs::create_dir(folder.path().join("folder.json")).unwrap();
    for place in ["nowhere/a.json", "folder.json"] {
        clrdump("analyze").in_folder(&folder).args(["missing.dmp", "-o", place]).fails(1, &["cannot write", place]);
    }
}

#[test]
fn a_dash_is_stdout() {
    let folder = scratch();
    assert!(analyze().in_folder(&folder).args(["-o", "-", "--json"]).text() == analyze().arg("--json").text());
    assert_eq!(analyze().in_folder(&folder).args(["-o", "a.json", "-o", "-"]).text(), analyze().text());
    assert_eq!(names_in(&folder), ["a.json"]);
}

#[cfg(unix)]
#[test]
fn a_log_that_stdout_is_appended_to_keeps_its_lines() {
    let folder = scratch();
    let log = write(&folder, "log", "earlier\n");
    let mut appending = analyze().args(["--format", "text", "-o", "/dev/stdout"]);
    appending.0.stdout(fs::File::options().append(true).open(&log).unwrap());
    appending.exits(0);
    assert_eq!(fs::read_to_string(log).unwrap(), format!("earlier\n{}", analyze().text()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_need_not_be_unicode() {
    use std::os::unix::ffi::OsStrExt;

    let scratch = scratch();
    let folder = scratch.path().join(std::ffi::OsStr::from_bytes(b"Gr\xf6\xdfe 1"));
    fs::create_dir(&folder).unwrap();
    copy(&folder, "app.dmp", WINDOWS_CRASH.dump());
    let output = folder.join("a.json");
    clrdump("analyze").arg(&folder).arg("--assemblies").arg(&folder).arg("-o").arg(&output).exits(0);
    let report: serde_json::Value = serde_json::from_slice(&fs::read(output).unwrap()).unwrap();
    assert!(report["heap"] == WINDOWS_CRASH.report()["heap"]);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_leaves_the_old_file_and_nothing_else() {
    let folder = scratch();
    let old = write(&folder, "a.json", "old");
    let analyze = Clrdump::under_ulimit("-f 8", "analyze").arg(WINDOWS_CRASH.dump());
    analyze.arg("-o").arg(&old).fails(1, &["cannot write", "a.json"]);
    assert_eq!(fs::read_to_string(old).unwrap(), "old");
    assert_eq!(names_in(&folder), ["a.json"]);
}
