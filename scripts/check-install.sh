#!/bin/sh
# Install a wheel or a git URL into a new environment, and run the demo and one command of every
# module from a folder outside the checkout. Usage: scripts/check-install.sh WHEEL_OR_URL
set -eu

examples=$(cd "$(dirname "$0")/../examples" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"${PYTHON:-python3}" -m venv "$scratch/environment"
"$scratch/environment/bin/pip" install --quiet "$1"
mkdir "$scratch/work"
cd "$scratch/work"

# Run a command, and require the given text in what it prints.
expect() {
    wanted=$1
    shift
    "$scratch/environment/bin/ilpmine" "$@" > printed.txt
    grep -q "$wanted" printed.txt || { echo "ilpmine $* did not print $wanted" >&2; exit 1; }
    echo "ok: ilpmine $1"
}

expect "is supported" demo --out result
test -s result/report.html
expect '"simulated": true' simulate study --participants 2 --json
expect '"command": "apply"' apply result study --out scored --json
expect '"clause"' learn "$examples/trains/trains" --json
expect '"index"' changes "$examples/changes/wrist.csv" --json
expect '"format_version"' attention train "$examples/attention" --window 1h --out model --json
expect '"label"' situations cluster "$examples/situations" --json
