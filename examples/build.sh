#!/bin/sh
# Starts a build for each target, then waits for them all.
# Run it again on the same day, and nothing is built twice.
#
#   build.sh app docs
set -eu
export MCPTASK_SERVER="${MCPTASK_SERVER:-demo}"
[ $# -gt 0 ] || { echo "usage: $0 TARGET..." >&2; exit 2; }

handles=$(mktemp)
trap 'rm -f "$handles"' EXIT

for target; do
  mcptask call --as-task build target="$target" --key "build-$target-$(date +%F)" --retry-failed >>"$handles"
done

# The builds go on by themselves, so other work can be done here.

status=0
mcptask wait - --timeout 30m --jq 'select(.ok) | .data.artifact' <"$handles" || status=$?
case $status in
5 | 124) echo "The builds may still be going. Run this again to keep waiting." >&2 ;;
8) echo "A build may or may not have started. Check the server." >&2 ;;
esac
exit "$status"
