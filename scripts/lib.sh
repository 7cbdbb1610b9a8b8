# shellcheck shell=bash disable=SC2034 # the variables are for the scripts that source this
# Shared by the scripts that install runtimes and make dumps. Source it.

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CLRDUMP_CACHE=${CLRDUMP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/clrdump}
DUMPS=$CLRDUMP_CACHE/dumps
RUNTIMES=$CLRDUMP_CACHE/runtimes
FIXTURE=$CLRDUMP_CACHE/fixture/Fixture.dll
# Given to the fixture in its environment and command line. No report may show it by default.
SECRET=hunter2-secret
SDK_VERSION=10.0.401
SDK=$CLRDUMP_CACHE/sdk
SDK_TOOLS=$SDK/sdk/$SDK_VERSION

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# apt_install PACKAGE...: installs these Debian packages, unless all are there.
apt_install() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$@" 2>&1 | sort -u) == installed ]] && return
    command -v apt-get >/dev/null || die "these Debian packages are needed: $*"
    echo "installing $*" >&2
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    "${apt[@]}" update || true # It cannot wait for its lock, and the lists at hand may do.
    "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
}

# conda_install PREFIX SPEC... [MICROMAMBA_OPTION...]
# Installs exactly these packages, without their dependencies, unless PREFIX is already complete.
conda_install() {
    local prefix=$1
    shift
    [[ -e $prefix/.installed ]] && return
    command -v micromamba >/dev/null || die "micromamba is needed to install $1, and is not on PATH"
    echo "installing $*" >&2
    rm -rf "$prefix"
    mkdir -p "${prefix%/*}"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge --no-deps "$@" >&2 ||
        die "could not install $*"
    touch "$prefix/.installed"
}

# Makes $SDK a DOTNET_ROOT that holds the SDK.
install_sdk() {
    conda_install "$CLRDUMP_CACHE/conda/sdk-$SDK_VERSION" "dotnet-sdk==$SDK_VERSION" dotnet-runtime==10.0.12
    ln -sfn "conda/sdk-$SDK_VERSION/lib/dotnet" "$SDK"
}

# Prints the version of the runtime that the installed PowerShell carries.
powershell_runtime() {
    grep -m1 -oP '"version": "\K[^"]+' "$CLRDUMP_CACHE/powershell/pwsh.runtimeconfig.json"
}

# compile_csharp OUT.dll [REFERENCE.dll | -CSC_OPTION]... -- SOURCE.cs...
# With no reference it compiles against .NET Standard, so that the program runs on every runtime from 3.1 on.
# Set FRAMEWORK for a program that needs a shared framework other than Microsoft.NETCore.App.
compile_csharp() {
    local out=$1 options=() references=()
    shift
    while [[ $1 != -- ]]; do
        if [[ $1 == -* ]]; then options+=("$1"); else references+=("-reference:$1"); fi
        shift
    done
    shift
    ((${#references[@]})) || references=("-reference:$SDK_TOOLS/ref/netstandard.dll")
    [[ -d $SDK_TOOLS ]] || install_sdk
    mkdir -p "$(dirname "$out")"
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 "$SDK/dotnet" "$SDK_TOOLS/Roslyn/bincore/csc.dll" \
        -nologo -nostdlib -unsafe -optimize -deterministic -codepage:65001 -langversion:latest \
        "-out:$out" "${references[@]}" "${options[@]}" "$@" >&2 || die "could not compile ${out##*/}"
    cat >"${out%.dll}.runtimeconfig.json" <<JSON
{
  "runtimeOptions": {
    "framework": { "name": "${FRAMEWORK:-Microsoft.NETCore.App}", "version": "3.1.0" },
    "rollForward": "Major",
    "configProperties": {
      "System.Globalization.Invariant": true,
      "System.Runtime.TieredCompilation": ${TIERED:-true}
    }
  }
}
JSON
}

# is_fresh FILE SOURCE...: FILE exists, and nothing in or under a SOURCE is newer.
is_fresh() {
    [[ -e $1 && -z $(find "${@:2}" -type f -newer "$1" -print -quit) ]]
}

# update_program BUILT.dll PROGRAM.dll
# The program is replaced only if it differs, so that a new checkout does not make its dumps stale.
update_program() {
    mkdir -p "${2%/*}"
    cmp --silent "$1" "$2" || cp "${1%.dll}".* "${2%/*}"
}

build_fixture() {
    local sources=$REPO/tests/fixture built=$CLRDUMP_CACHE/fixture-build
    compile_csharp "$built/Plugin.dll" -target:library -- "$sources"/plugin/*.cs
    # Tiering would start threads and recompile methods while the fixture is idle.
    TIERED=false compile_csharp "$built/Fixture.dll" -warnaserror "-resource:$built/Plugin.dll" -- "$sources"/*.cs
    update_program "$built/Fixture.dll" "$FIXTURE"
}

# matches NAME GLOB...
matches() {
    local glob
    for glob in "${@:2}"; do
        # shellcheck disable=SC2053 # a pattern is meant
        [[ $1 == $glob ]] && return
    done
    return 1
}

describe_status() {
    if (($1 > 128 && $1 < 160)); then echo "SIG$(kill -l "$1")"; else echo "status $1"; fi
}

# take_dump NAME COMMAND...
# Runs the command in a scratch folder, and moves the files "dump" and "truth" that it leaves there to $DUMPS.
# If it fails, NAME is added to the array "failed".
take_dump() {
    local name=$1 work status=0
    mkdir -p "$DUMPS"
    work=$(mktemp -d "$CLRDUMP_CACHE/scratch.XXXXXX")
    # In the background, because a condition would switch off "set -e" inside.
    (
        set -o errtrace
        trap 'echo "${FUNCNAME[0]:-$name}: \"$BASH_COMMAND\" ended with $(describe_status $?)"' ERR
        cd "$work" || exit
        ulimit -Sc 0
        "${@:2}"
        [[ -s dump ]] || die "no dump was written"
    ) >"$work/log" 2>&1 &
    wait $! || status=$?
    if ((status == 0)); then
        [[ ! -e $work/truth ]] || mv "$work/truth" "$DUMPS/$name.truth.json"
        # Most of a dump is zeros.
        fallocate --dig-holes "$work/dump" || true
        mv "$work/dump" "$DUMPS/$name.dmp"
        echo "$name: $(du -m --apparent-size "$DUMPS/$name.dmp" | cut -f1) MB"
    else
        echo "$name failed with $(describe_status "$status"):" >&2
        tail -20 "$work/log" | sed 's/^/    /' >&2
        failed+=("$name")
    fi
    rm -rf "$work"
}
