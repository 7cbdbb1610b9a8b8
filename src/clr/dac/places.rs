//! The folders in which this machine may keep a DAC.

use std::env;
use std::path::{Path, PathBuf};

use crate::target::Arch;

fn under(variable: &str, path: &str) -> Option<PathBuf> {
    std::path::absolute(Path::new(&env::var_os(variable).filter(|value| !value.is_empty())?).join(path)).ok()
}

pub fn installations() -> Vec<PathBuf> {
    let mut roots: Vec<PathBuf> = under("DOTNET_ROOT", "").into_iter().collect();
    // A relative entry of PATH may be the folder that the dump came in.
    let on_path = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter(|folder| folder.is_absolute())
        .collect::<Vec<_>>();
    let program = on_path
        .iter()
        .find_map(|folder| folder.join("dotnet").with_extension(env::consts::EXE_EXTENSION).canonicalize().ok());
    roots.extend(program.and_then(|program| Some(program.parent()?.to_owned())));
    if cfg!(windows) {
        let framework = match Arch::HOST {
            Some(Arch::X86) => r"Microsoft.NET\Framework\v4.0.30319",
            Some(Arch::Arm64) => r"Microsoft.NET\FrameworkArm64\v4.0.30319",
            _ => r"Microsoft.NET\Framework64\v4.0.30319",
        };
        roots.extend(
            [under("ProgramFiles", "dotnet"), under("LOCALAPPDATA", r"Microsoft\dotnet"), under("windir", framework)]
                .into_iter()
                .flatten(),
        );
    } else {
        roots.extend(["/usr/share/dotnet", "/usr/lib/dotnet", "/usr/lib64/dotnet"].map(PathBuf::from));
        roots.extend(under("HOME", ".dotnet"));
    }
    roots
}

pub fn symbol_caches(symbol_paths: &[String]) -> Vec<PathBuf> {
    let from_environment = env::var("_NT_SYMBOL_PATH").ok();
    let given = symbol_paths.iter().chain(&from_environment).flat_map(|path| local_folders(path));
    let default = if cfg!(windows) { under("TEMP", "SymbolCache") } else { under("HOME", ".dotnet/symbolcache") };
    given.filter_map(|folder| std::path::absolute(folder).ok()).chain(default).collect()
}

/// The folders on this machine in a path such as `cache*C:\a;srv*C:\b*https://host/symbols`.
fn local_folders(symbol_path: &str) -> impl Iterator<Item = &str> {
    symbol_path.split([';', '*']).map(str::trim).filter(|part| {
        let is_keyword =
            ["", "srv", "cache", "symsrv", "symsrv.dll"].iter().any(|word| part.eq_ignore_ascii_case(word));
        !is_keyword && !part.contains("://") && !matches!(part.as_bytes(), [b'\\' | b'/', b'\\' | b'/', ..])
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_symbol_path_gives_only_its_local_folders() {
        let path = r"cache*C:\a b;SRV*D:\c*https://symbols.example/x;\\host\share; E:\d;srv**http://e.example";
        assert_eq!(super::local_folders(path).collect::<Vec<_>>(), [r"C:\a b", r"D:\c", r"E:\d"]);
    }
}
