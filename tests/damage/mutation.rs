//! Seeded damage to real dumps, aimed at the bytes that analysis reads. `CLRDUMP_MUTANTS` sets how
//! many mutants each dump gets, and `CLRDUMP_MUTATE` lists dumps to use in place of the samples.

use std::ops::Range;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::Value;

use crate::common::{Clrdump, Json, SAMPLES, assert_valid, clrdump, scratch};
use crate::specimen::Specimen;

/// Far above what a sound run needs, with the DAC's own patience added.
const HANG: Duration = Duration::from_secs(60);
const MEMORY_CAP_KIB: u32 = 1 << 20;

fn mutate(specimen: &mut Specimen, aims: &[Range<u64>], random: &mut fastrand::Rng) {
    let place = |random: &mut fastrand::Rng| {
        let aim = random.choice(aims).unwrap();
        random.u64(aim.clone())
    };
    for _ in 0..1 << random.u32(0..6) {
        let (offset, elsewhere) = (place(random), place(random) & !3);
        match random.u32(0..7) {
            0 => specimen.write(offset, &[specimen.read::<1>(offset)[0] ^ 1 << random.u32(0..8)]),
            1 => specimen.write(offset, &[random.u8(..)]),
            2 => specimen.write(offset & !3, &[0; 8]),
            3 => specimen.write(
                offset & !3,
                &[0, 1, 0xffff, 0x7fff_ffff, 0x8000_0000, u32::MAX][random.usize(0..6)].to_le_bytes(),
            ),
            4 => specimen.write(offset & !7, &u64::MAX.to_le_bytes()),
            // Another structure's pointer makes cycles and confusions that random bytes do not.
            5 => specimen.write(offset & !7, &specimen.read::<8>(elsewhere)),
            _ => specimen.write(offset, &std::iter::repeat_with(|| random.u8(..)).take(64).collect::<Vec<_>>()),
        }
    }
}

fn capped(command: &[&str]) -> Clrdump {
    let program = if cfg!(unix) {
        Clrdump::through("/bin/sh").args([
            "-c",
            &format!("ulimit -d {MEMORY_CAP_KIB} && exec \"$@\""),
            "sh",
            env!("CARGO_BIN_EXE_clrdump"),
            command[0],
        ])
    } else {
        clrdump(command[0])
    };
    program.args(&command[1..]).env("DOTNET_ROOT", env::var_os("DOTNET_ROOT").unwrap_or_default())
}

/// A length that grows to end exactly on a later object leaves a sound heap, which no reader could tell from the true
/// one. The objects in between then count as that array's bytes.
fn is_swallowed(heap: &Value, sound: &Value) -> bool {
    let has_grown = |row: &Value| {
        let before = sound["types"].find("method_table", row["method_table"].text());
        before.is_some_and(|before| row["bytes"].number() > before["bytes"].number())
    };
    let covered = |heap: &Value| -> u64 {
        let generations = heap["generations"].as_object().unwrap().values();
        generations.map(|totals| totals["bytes"].number() + totals["free_bytes"].number()).sum()
    };
    heap["objects"].number() < sound["objects"].number()
        && covered(heap) >= covered(sound)
        && heap["types"].list().iter().any(has_grown)
}

/// What is wrong with the outcome, if anything is.
fn fault(specimen: &Specimen, command: &[&str], sound: &Value) -> Option<String> {
    let (stdout, stderr) = (specimen.path.with_extension("out"), specimen.path.with_extension("err"));
    let mut run = capped(command).arg(&specimen.path).0;
    let mut child = run
        .stdin(Stdio::null())
        .stdout(fs::File::create(&stdout).unwrap())
        .stderr(fs::File::create(&stderr).unwrap())
        .spawn()
        .unwrap();
    let started = Instant::now();
    while child.try_wait().unwrap().is_none() && started.elapsed() < HANG {
        thread::sleep(Duration::from_millis(2));
    }
    _ = child.kill();
    let (code, said) = (child.wait().unwrap().code(), String::from_utf8_lossy(&fs::read(stderr).unwrap()).into_owned());
    if !matches!(code, Some(0 | 1 | 3))
        || ["panicked", "the analysis crashed", "memory allocation of"].iter().any(|sign| said.contains(sign))
    {
        return Some(format!("exit {code:?}: {said}"));
    }
    if code != Some(1) && command.contains(&"--json") {
        let report: Value = serde_json::from_slice(&fs::read(stdout).unwrap()).unwrap();
        assert_valid(&report);
        assert_eq!(report["complete"], code == Some(0));
        let heap = &report["heap"];
        if heap["complete"] == true && heap["objects"] != sound["objects"] && !is_swallowed(heap, sound) {
            return Some(format!("{} objects of {} were called complete", heap["objects"], sound["objects"]));
        }
    }
    (code != Some(0) && said.is_empty()).then(|| format!("exit {code:?} without a word"))
}

#[test]
fn no_mutant_panics_hangs_or_loses_objects_in_silence() {
    const COMMANDS: [&[&str]; 6] = [
        &["analyze", "--json"],
        &["analyze", "--json"],
        &["analyze", "--format", "html"],
        &["threads"],
        &["objects", "--min-size", "4000"],
        &["analyze", "--json", "--retained"],
    ];
    let count: u64 = env::var("CLRDUMP_MUTANTS").map_or(30, |count| count.parse().unwrap());
    let samples = || SAMPLES.iter().map(|sample| sample.dump().to_owned()).collect();
    let dumps: Vec<PathBuf> =
        env::var_os("CLRDUMP_MUTATE").map_or_else(samples, |list| env::split_paths(&list).collect());
    let mut faults = Vec::new();
    for dump in dumps {
        let mut specimen = Specimen::of(&dump, scratch());
        let aims = specimen.bytes_read();
        let sound = clrdump("stats").arg(&dump).json()["heap"].take();
        for seed in 0..count {
            mutate(&mut specimen, &aims, &mut fastrand::Rng::with_seed(seed));
            let command = COMMANDS[seed as usize % COMMANDS.len()];
            faults.extend(
                fault(&specimen, command, &sound)
                    .map(|fault| format!("{} with seed {seed}, {command:?}: {fault}", dump.display())),
            );
            specimen.heal();
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
