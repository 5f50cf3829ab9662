# What the scripts in this folder share. Each starts by sourcing it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
mpi_packages=(libopenmpi-dev openmpi-bin libclang-dev)

step() { printf '\n== %s\n' "$*" >&2; "$@"; }
fail() { echo "error: $*" >&2; exit 1; }

# Installs those Debian packages, unless they are there.
need_packages() {
  dpkg --status "$@" >/dev/null 2>&1 && return
  step apt-get update
  step env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
}

# Sets `cross` and `cross_options` to a cargo that builds for a target, given the standard crates that it needs: ours if
# rustup has installed the target, or else conda-forge's. That one is older, so the library crates may use nothing newer.
choose_cargo_for() {
  local version=1.96
  local prefix=$root/target/rust-$version
  if [ -d "$(rustc --print target-libdir --target "$1")" ]; then
    cross=(cargo) cross_options=(--target "$1")
    return
  fi
  [ -x "$prefix/bin/cargo" ] || step micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge \
    "rust=$version" rust-src rust-std-wasm32-unknown-unknown
  cross=(env "PATH=$prefix/bin:$PATH" cargo)
  cross_options=(--target "$1" --ignore-rust-version)
  if [ ! -d "$prefix/lib/rustlib/$1" ]; then
    cross=(env RUSTC_BOOTSTRAP=1 "${cross[@]}" "-Zbuild-std=$2")
  fi
}
