#!/bin/sh
# Installs the programs that tests need and that aren't on PATH. It never fails: a test whose
# program is still missing is skipped and says what to install, or fails when CI=true.

tools="$(pwd)/.tools"
PATH="$PATH:$tools/bin"

have() { command -v "$1" >/dev/null 2>&1; }

from_conda_forge() {
    for conda in micromamba mamba conda; do
        if have "$conda"; then
            [ -d "$tools/conda-meta" ] && verb=install || verb=create
            "$conda" "$verb" --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "$1"
            return
        fi
    done
    return 1
}

from_debian() {
    have apt-get && [ "$(id -u)" = 0 ] && apt-get update -qq &&
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1" >/dev/null
}

have mongod || from_conda_forge mongodb || echo "mongod is missing: install conda-forge's mongodb"
have redis-server || from_conda_forge redis-server || from_debian redis-server ||
    echo "redis-server is missing: install conda-forge's or Debian's redis-server"
have chromium || from_debian chromium || echo "chromium is missing: install Debian's chromium"
