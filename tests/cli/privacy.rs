//! No output holds the process's data unless `--show-values` asks for it.

use std::fs;
use std::path::Path;

use crate::common::{Json, Outcome, SAMPLES, SECRET, WINDOWS_CRASH, clrdump, repository, scratch};
use crate::files::{copy, write};
use crate::invocations::{invocation, reading_commands};

const FORMATS: [&str; 4] = ["text", "json", "markdown", "html"];
/// The secret, and the folders that the samples' processes ran from.
const PRIVATE: [&str; 6] = [SECRET, "FIXTURE_PASSWORD", "/app/", "/usr/share", "C:\\", "Program Files"];

fn assert_private(outcome: &Outcome) {
    for private in PRIVATE {
        assert!(
            !outcome.stdout.contains(private) && !outcome.stderr.contains(private),
            "{private} from {}",
            outcome.command
        );
    }
}

fn analyze(input: &Path, format: &str, args: &[&str]) -> Outcome {
    clrdump("analyze").arg(input).args(["--format", format]).args(args).exits(0)
}

#[test]
fn the_samples_hold_the_secret_in_strings_messages_environment_and_arguments() {
    for sample in SAMPLES {
        let dump = fs::read(sample.dump()).unwrap();
        for text in ["outer ", "FIXTURE_PASSWORD=", "--password="].map(|start| format!("{start}{SECRET}")) {
            let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            assert!(
                [text.as_bytes(), &wide].iter().any(|bytes| memchr::memmem::find(&dump, bytes).is_some()),
                "{text}"
            );
        }
    }
}

#[test]
fn no_command_or_format_shows_values_by_default() {
    for sample in SAMPLES {
        FORMATS.iter().for_each(|format| assert_private(&analyze(sample.dump(), format, &[])));
        for command in reading_commands() {
            assert_private(&invocation(&command, sample).exits(0));
            assert_private(&invocation(&command, sample).arg("--json").exits(0));
        }
    }
    assert_private(&clrdump("analyze").in_folder(repository()).args(["dumps", "--json"]).exits(0));
}

#[test]
fn show_values_adds_messages_and_paths() {
    for sample in SAMPLES {
        let json = analyze(sample.dump(), "json", &["--show-values"]);
        assert!(json.json()["modules"].find("name", "Fixture.dll").unwrap()["path"].text().contains("app"));
        let threads = clrdump("threads").arg(sample.dump()).arg("--show-values").text();
        for message in ["outer", "inner"].map(|start| format!("{start} {SECRET}")) {
            assert!(json.stdout.contains(&message) && threads.contains(&message), "{}", sample.name);
        }
    }
}

#[test]
fn a_saved_report_keeps_its_values_to_itself_unless_asked_again() {
    let folder = scratch();
    for sample in SAMPLES {
        let saved = write(&folder, "values.json", analyze(sample.dump(), "json", &["--show-values"]).stdout);
        FORMATS.iter().for_each(|format| assert_private(&analyze(&saved, format, &[])));
        assert!(analyze(&saved, "json", &[]).json() == *sample.report());
        assert!(analyze(&saved, "json", &["--show-values"]).stdout == fs::read_to_string(&saved).unwrap());
    }
}

#[test]
fn the_folder_that_holds_the_dump_is_not_named() {
    let scratch = scratch();
    let folder = scratch.path().join(SECRET);
    fs::create_dir(&folder).unwrap();
    let dump = copy(&folder, "app.dmp", WINDOWS_CRASH.dump());
    FORMATS.iter().for_each(|format| assert_private(&analyze(&dump, format, &[])));
}

#[test]
fn the_refusal_of_a_changed_report_quotes_no_value() {
    let mut report = WINDOWS_CRASH.report().clone();
    report["threads"][0]["exception"] = format!("@{{message={SECRET}}}").into();
    let folder = scratch();
    let changed = write(&folder, "changed.json", report.to_string());
    assert_private(&clrdump("analyze").args([&changed, &changed]).arg("--json").exits(1));
}
