#!/usr/bin/env bash
# Installs the peers and load generators that the benchmarks run. Needs Debian or Ubuntu.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

need_debian curl:curl wrk:wrk nginx:nginx-light /usr/bin/time:time javac:default-jdk-headless
need_conda minio minio minio-server
need_conda flink python 'apache-flink-libraries=2.2'
