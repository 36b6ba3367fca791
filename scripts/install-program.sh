#!/bin/sh
# Install swipl, chromium or Python's venv module if it is missing, saying so first.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

can_use_apt() {
    has apt-get || return 1
    [ "$(id -u)" = 0 ] || { has sudo && sudo -v; }
}

apt_install() {
    echo "$1 is missing. Installing it with: apt-get install $2"
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2"
}

install_swipl() {
    if has swipl; then return; fi
    if can_use_apt; then apt_install SWI-Prolog swi-prolog-nox; return; fi
    if has brew; then
        echo "SWI-Prolog is missing. Installing it with: brew install swi-prolog"
        brew install swi-prolog
        return
    fi
    for conda in micromamba mamba conda; do
        if has $conda; then
            echo "SWI-Prolog is missing. Installing it from conda-forge into .tools with $conda"
            $conda create -y -q -p "$PWD/.tools" --override-channels -c conda-forge swi-prolog
            return
        fi
    done
    echo "SWI-Prolog is missing, and there is no apt-get, Homebrew or conda to install it." >&2
    echo "Install it from https://www.swi-prolog.org/download/stable and run make again." >&2
    exit 1
}

install_chromium() {
    if [ -n "${ILPMINE_CHROMIUM:-}" ] || has chromium || has chromium-browser || has google-chrome
    then return; fi
    # Ubuntu's package is a snap, which cannot read the tests' temporary folders.
    if grep -qs '^ID=debian' /etc/os-release && can_use_apt; then
        apt_install Chromium chromium
    else
        echo "Chromium is not on the PATH. Installing Playwright's own, unless it is there already"
        .venv/bin/playwright install $(can_use_apt && echo --with-deps) chromium
    fi
}

case "$1" in
    swipl) install_swipl ;;
    chromium) install_chromium ;;
    venv) apt_install "Python's venv module" python3-venv ;;
esac
