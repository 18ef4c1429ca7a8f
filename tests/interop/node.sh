# shellcheck shell=bash
# Sourced by the run scripts: puts Node 22 or later on PATH. The system's is used when it is new
# enough; otherwise conda-forge's is installed, once, into .interop/node.

node_is_recent() {
  node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null
}

use_recent_node() {
  node_is_recent && return
  local prefix
  prefix="$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/.interop/node"
  export PATH="$prefix/bin:$PATH"
  node_is_recent && return
  if ! command -v micromamba >/dev/null; then
    echo "Node 22 or later is needed: install it, or install micromamba so that it can be fetched." >&2
    return 1
  fi
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge nodejs=24 >&2 || return
  hash -r
  node_is_recent
}

use_recent_node
