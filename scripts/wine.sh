# shellcheck shell=bash
# Shared by the scripts that run Windows runtimes under Wine. Source it in place of lib.sh.

# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

WINE_PREFIX=$CLRDUMP_CACHE/wine
WRITER=$CLRDUMP_CACHE/minidump-writer/MinidumpWriter.dll

# in_wine [NAME=VALUE...] COMMAND...: a dump holds its process's environment, so this one starts empty.
in_wine() {
    env -i LC_ALL=C.UTF-8 WINEPREFIX="$WINE_PREFIX" WINEDEBUG=-all WINEDLLOVERRIDES='mshtml,winemenubuilder.exe=' "$@"
}

install_wine() {
    command -v wine >/dev/null || apt_install wine wine64
}

make_wine_prefix() {
    is_fresh "$WINE_PREFIX/.installed" "$(realpath "$(command -v wine)")" && return
    mkdir -p "$WINE_PREFIX"
    # Without mscoree, Wine does not offer to download Mono. Later it must be on, or no assembly loads.
    in_wine WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' wine winecfg -v win10
    # A process names its own postmortem debugger in ON_CRASH. Without one, it just exits.
    in_wine wine reg add 'HKLM\Software\Microsoft\Windows NT\CurrentVersion\AeDebug' \
        /f /v Debugger /t REG_EXPAND_SZ /d '%ON_CRASH% %ld %ld' >/dev/null
    touch "$WINE_PREFIX/.installed"
}

# on_crash WRITER_COMMAND...: prints the setting that has the minidump writer dump a process when it crashes.
on_crash() {
    echo "ON_CRASH=$(printf '"%s" ' "$@" postmortem)"
}

# Makes $RUNTIMES/win-VERSION a DOTNET_ROOT.
install_windows_runtime() {
    conda_install "$CLRDUMP_CACHE/conda/win-$1" "dotnet-runtime==$1" --platform win-64
    mkdir -p "$RUNTIMES"
    ln -sfn "../conda/win-$1/dotnet" "$RUNTIMES/win-$1"
}

build_writer() {
    local built=$CLRDUMP_CACHE/fixture-build/MinidumpWriter.dll
    compile_csharp "$built" -warnaserror -- "$REPO"/tests/minidump-writer/*.cs
    update_program "$built" "$WRITER"
}
