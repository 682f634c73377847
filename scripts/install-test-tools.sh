#!/usr/bin/env bash
# Installs the programs that the tests under test/system drive. Needs Debian or Ubuntu.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

need_debian curl:curl jq:jq strace:strace git:git script:bsdutils openssl:openssl unshare:util-linux chromium:chromium
need_conda node24 node 'nodejs=24'
