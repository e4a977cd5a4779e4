#!/usr/bin/env bash
# Usage: install.sh PACKAGE...
# Installs those of the Debian packages that are missing, or what stands for them on this system.
# It keeps to bash 3.2, which macOS has, and where `set -u` takes an empty array for an unset one.
set -eo pipefail
here=$(dirname "$0")

# Debian's name, Homebrew's name, and the name in downloads.json. A dash is none.
# On macOS, Apple's command line tools have the compiler, zlib, make and git.
equivalents='
g++                        libomp               -
meson                      meson                -
pkg-config                 pkgconf              -
libeigen3-dev              eigen                -
nlohmann-json3-dev         nlohmann-json        -
zlib1g-dev                 -                    -
libcli11-dev               cli11                -
libcsv-dev                 libcsv               -
libjpeg-dev                jpeg-turbo           -
libexif-dev                libexif              -
libutf8proc-dev            utf8proc             -
libhowardhinnant-date-dev  howard-hinnant-date  -
libstb-dev                 -                    stb
libjs-chart.js             -                    chartjs
dataset-fashion-mnist      -                    fashion-mnist
catch2                     catch2               -
cmake                      cmake                -
make                       -                    -
git                        -                    -
libopenmpi-dev             open-mpi             -
clang-format               clang-format         -
libomp-dev                 libomp               -
flake8                     flake8               -
mypy                       mypy                 -
shellcheck                 shellcheck           -
eslint                     eslint               -
node-typescript            typescript           -
'

# Prints a column of a package's row, or nothing if it has no row.
look_up() {
  awk -v package="$1" -v column="$2" '$1 == package { print $column }' <<<"$equivalents"
}

is_downloaded() {
  local name
  name=$(look_up "$1" 3)
  [[ -d $here/../../downloads/${name:--} ]]
}

downloads=() by_hand=()
advice="Not installed for you, so provide your system's equivalents of:"

# For a package that the system's package manager does not offer, or may not install.
lacks() {
  local name
  name=$(look_up "$1" 3)
  if [[ ${name:--} == - ]]; then by_hand+=("$1"); else downloads+=("$name"); fi
}

with_apt() {
  local package missing=() offered=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      is_downloaded "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  (($(id -u) == 0)) || as_root=(sudo)
  if ! "${as_root[@]}" true 2>/dev/null; then
    for package in "${missing[@]}"; do lacks "$package"; done
    advice="Installing needs root, and sudo is absent or refused. Ask for: apt-get install"
    return
  fi
  echo "Installing with apt-get: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  for package in "${missing[@]}"; do
    if [[ $(apt-cache show "$package" 2>/dev/null) ]]; then
      offered+=("$package")
    else
      lacks "$package"
    fi
  done
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${offered[@]}" >/dev/null
}

with_homebrew() {
  local package formula installed missing=()
  installed=$(brew list --formula -1)
  for package in "$@"; do
    formula=$(look_up "$package" 2)
    if [[ -z $formula || $(look_up "$package" 3) != - ]]; then
      lacks "$package"
    elif [[ $formula != - ]] && ! grep -qxF "$formula" <<<"$installed"; then
      missing+=("$formula")
      installed+=$'\n'$formula
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing with Homebrew: ${missing[*]}" >&2
  brew install --quiet "${missing[@]}"
}

if [[ $(uname -s) == Darwin ]]; then
  if ! command -v brew >/dev/null; then
    echo "On macOS the packages come from Homebrew; install it first, from https://brew.sh" >&2
    exit 1
  fi
  with_homebrew "$@"
elif command -v apt-get >/dev/null; then
  with_apt "$@"
else
  for package in "$@"; do lacks "$package"; done
fi

if ((${#by_hand[@]} > 0)); then
  echo "$advice ${by_hand[*]}" >&2
fi
if ((${#downloads[@]} > 0)); then
  python3 "$here/download.py" "${downloads[@]}"
fi
