#!/bin/sh
# A deploy that stops for approval. No process waits for the person who decides.
#
#   approval.sh request v1.4
#   approval.sh pending
#   approval.sh approve v1.4    or: approval.sh reject v1.4
set -eu
export MCPTASK_SERVER="${MCPTASK_SERVER:-demo}"

case "$#:${1-}" in
2:request)
  # Exit 3 means that the question is parked, which is what we came for.
  mcptask call deploy env=prod --key "deploy-$2" --on-input park >/dev/null || {
    status=$?
    [ "$status" -eq 3 ] || exit "$status"
  }
  ;;
1:pending)
  mcptask list --status input_required --jq '"\(.key): \(.inputRequests[].params.message)"'
  ;;
2:approve)
  mcptask update --key "deploy-$2" --answer approved=true --wait --jq .data
  ;;
2:reject)
  mcptask update --key "deploy-$2" --decline --jq .status
  ;;
*)
  echo "usage: $0 request|approve|reject VERSION, or $0 pending" >&2
  exit 2
  ;;
esac
