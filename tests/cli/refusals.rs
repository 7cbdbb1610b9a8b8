//! Files that give no result, each with its own message.

use crate::common::{LINUX_DEADLOCK, WINDOWS_CRASH, clrdump, scratch};
use crate::elf_core::Core;
use crate::files::write;

fn assert_refused(bytes: &[u8], code: &str, phrase: &str) {
    let folder = scratch();
    let path = write(&folder, "app.dmp", bytes);
    clrdump("stats").arg(&path).fails(1, &["app.dmp", phrase]);
    assert_eq!(clrdump("analyze").arg(folder.path()).arg("--json").exits(1).json_lines()[0]["error"]["code"], code);
}

#[test]
fn a_file_that_is_no_dump_is_called_that() {
    assert_refused(b"", "not_a_dump", "empty");
    assert_refused(b"Unhandled exception. System.Exception\n", "not_a_dump", "not a dump");
    assert_refused(&[0; 8192], "not_a_dump", "not a dump");
    clrdump("analyze").arg(env!("CARGO_BIN_EXE_clrdump")).fails(1, &["not a dump", "program"]);
}

#[test]
fn a_missing_file_is_named() {
    clrdump("analyze").arg("missing.dmp").fails(1, &["missing.dmp", "cannot read"]);
}

#[test]
fn a_process_without_dotnet_is_called_that() {
    assert_refused(&Core::with_module("/usr/bin/sleep").bytes(), "no_runtime", "no .NET runtime");
}

#[test]
fn mono_is_named() {
    assert_refused(&Core::with_module("/usr/bin/mono-sgen").bytes(), "unsupported", "Mono");
    assert_refused(&Core::with_module("/usr/lib/libmonosgen-2.0.so.1").bytes(), "unsupported", "Mono");
}

#[test]
fn macos_is_named() {
    let (magic, arm64, core) = (0xfeed_facf_u32, 0x0100_000c, 4);
    assert_refused(&[magic, arm64, 0, core, 0, 0, 0, 0].map(u32::to_le_bytes).concat(), "unsupported", "macOS");
}

#[test]
fn the_dac_of_another_system_is_not_sought() {
    let foreign = if cfg!(windows) { &LINUX_DEADLOCK } else { &WINDOWS_CRASH };
    clrdump("analyze").arg(foreign.dump()).args(["--reader", "dac"]).fails(1, &["native reader"]);
}

#[test]
fn a_files_name_cannot_steer_the_terminal_or_forge_a_message() {
    let stderr = clrdump("stats").arg("a\x1b[2J\nerror: forged").exits(1).stderr;
    assert!(!stderr.contains('\x1b') && !stderr.contains("\nerror"), "{stderr}");
}
