#!/usr/bin/env bash
# Builds the Action's own source into $BINARY, unless the cache supplied it. Output: built.
set -euo pipefail

# Run it, not just find it: a cached build from another image may not start here.
if "$BINARY" --version 2>/dev/null; then
  echo built=false >>"$GITHUB_OUTPUT"
  exit 0
fi

# The workspace's rust-toolchain file, Cargo configuration and flags are meant for the user's code.
cd "$GITHUB_ACTION_PATH"
unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_RUSTFLAGS CARGO_BUILD_TARGET

if ! command -v cargo >/dev/null; then
  minimum=$(awk -F '"' '/^rust-version *=/ { print $2; exit }' Cargo.toml)
  echo "::error title=readylint::No release binary could be used, and cargo is not on PATH to build one." \
    "Use a release tag of this Action, or install Rust $minimum or newer and a C compiler in an earlier step."
  exit 1
fi

root=${BINARY%/bin/*}
cargo install --locked --features online --force --path . --root "$root" --target-dir "$root/target"
echo built=true >>"$GITHUB_OUTPUT"
