#!/bin/sh
# Install a wheel or a git URL, with its extras, into a new environment, and run every module there.
# It takes the newest release of each dependency, or with --lowest the oldest that is allowed.
# Usage: scripts/check-install.sh WHEEL_OR_URL [--lowest]
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
bin="$scratch/environment/bin"
source=$1
[ ! -f "$source" ] || source="file://$(cd "$(dirname "$source")" && pwd)/$(basename "$source")"

"${PYTHON:-python3}" -m venv "$scratch/environment"
if [ "${2:-}" = --lowest ]; then
    "$bin/pip" install --quiet uv
    "$bin/uv" pip install --quiet --python "$bin/python" --only-binary :all: \
        --resolution lowest-direct -r "$root/pyproject.toml" --extra media --extra lab --extra cluster
    "$bin/pip" install --quiet --no-deps "ilpmine @ $source"
else
    "$bin/pip" install --quiet "ilpmine[media,lab,cluster] @ $source"
fi
mkdir "$scratch/work"
cd "$scratch/work"
env -u PYTHONPATH "$bin/python" "$root/scripts/run_every_module.py" "$root/examples"
