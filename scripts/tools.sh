# Shared by the scripts that install outside programs. Source it from the project's root.

# need_debian PROGRAM:PACKAGE...  installs each package whose program is missing.
need_debian() {
  local missing=() pair sudo=''
  for pair in "$@"; do
    PATH="$PATH:/usr/sbin" command -v "${pair%%:*}" >/dev/null || missing+=("${pair##*:}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# need_conda FOLDER PROGRAM SPEC  installs a conda-forge package as .tools/FOLDER/bin/PROGRAM.
need_conda() {
  [ ! -x ".tools/$1/bin/$2" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install $3 from conda-forge." >&2
    return 1
  fi
  micromamba create --yes --quiet --prefix "$PWD/.tools/$1" --override-channels -c conda-forge "$3"
}
