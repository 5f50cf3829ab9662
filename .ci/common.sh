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

# Makes `cargo` the oldest version that the crates claim, with libraries for aarch64 and wasm32 and the source of `core`.
use_oldest_rust() {
  local version prefix
  version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
  prefix=$root/target/rust-$version
  [ -x "$prefix/bin/cargo" ] || step micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge \
    "rust=$version" rust-src rust-std-aarch64-unknown-linux-gnu rust-std-wasm32-unknown-unknown
  export PATH=$prefix/bin:$PATH CARGO_TARGET_DIR=$root/target/oldest
}
