# What the scripts in this folder need on a bare Debian machine. They source it from the project's root.

tools=${RISKCORE_CI_HOME:-${TMPDIR:-/tmp}/riskcore-ci-$(id -u)}
mkdir -p "$tools"

debian() {
  if [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed)" != $# ]; then
    local root
    root=$([ "$(id -u)" = 0 ] || echo sudo)
    $root apt-get update -qq
    $root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
  fi
}

PATH=$PATH:$tools/uv/bin
if ! command -v uv >/dev/null; then
  python3 -m venv "$tools/uv"
  "$tools/uv/bin/pip" install -q uv
fi
