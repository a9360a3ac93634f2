#!/bin/sh
# Double-click this file to start riskcore. Closing its window stops riskcore. It also runs on Linux.
set -e
PATH=$PATH:$HOME/.local/bin

if ! command -v uv >/dev/null; then
  echo "riskcore needs uv, a free program that fetches Python and its libraries."
  echo "Press Return to install it from astral.sh, or close this window."
  read -r _
  curl -LsSf https://astral.sh/uv/install.sh | sh
fi

echo "Starting riskcore. The first time takes a few minutes. Leave this window open."
# A later Python would find no ready-made libraries in uv.lock.
exec uv run --project "$(dirname "$0")" --python ">=3.11,<3.16" riskcore "$@"
