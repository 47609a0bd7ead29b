#!/bin/sh
# Previews a paid job, runs it once under a spending cap, and saves its files in out/.
#
#   MCPTASK_SERVER=demo:jobs sume.sh scene-7 render scene=7
#   MCPTASK_SERVER=sume sume.sh captain avatars_create payload:='{"prompt": "a ship captain"}'
set -eu
[ $# -ge 2 ] || { echo "usage: $0 KEY TOOL [ARG...]" >&2; exit 2; }
key=$1
shift
cap=${MAX_SPEND_USD:-2}

# A tool that has no preview is refused here, before anything is paid for.
mcptask jobs run "$@" max_spend_usd="$cap" --dry-run --jq .data >&2

# The server enforces the cap. The key also becomes the call's idempotency_key,
# so a second run finds the first job, even from another machine.
mcptask jobs run "$@" max_spend_usd="$cap" --key "$key" --timeout 1h --save out --jq '.files[]?'
