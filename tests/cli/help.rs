//! Help and shell completions.

use crate::common::clrdump;
use crate::invocations::reading_commands;

#[test]
fn completions_know_every_command_in_every_shell() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = clrdump("completions").arg(shell).text();
        for word in reading_commands().chain(["fail-on".to_owned()]) {
            assert!(script.contains(&word), "{shell} lacks {word}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_a_command() {
    let complete = r#"COMP_WORDS=(clrdump ana) COMP_CWORD=1; _clrdump clrdump ana clrdump; echo "${COMPREPLY[@]}""#;
    let script = clrdump("completions").arg("bash").text() + complete;
    assert_eq!(crate::common::Clrdump::through("bash").args(["--norc", "-c", &script]).text(), "analyze\n");
}

#[test]
fn help_has_every_command_with_examples_and_exit_codes() {
    let help = clrdump("--help").text();
    for wanted in reading_commands().chain(["Examples:", "Exit codes:"].map(str::to_owned)) {
        assert!(help.contains(&wanted), "{wanted}");
    }
    for command in reading_commands() {
        let help = clrdump(&command).arg("--help").text();
        assert!(
            ["--json", "--reader", "--dac", "--assemblies", "--verbose"].iter().all(|flag| help.contains(flag)),
            "{help}"
        );
    }
    assert_eq!(clrdump("--version").text().trim(), concat!("clrdump ", env!("CARGO_PKG_VERSION")));
}
