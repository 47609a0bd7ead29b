#!/bin/sh
# Three steps, each of which needs the result of the one before. After a crash,
# run it again: a step that has ended is replayed from the journal, and one that
# was running is waited for, so none is done twice.
#
#   steps.sh v1.4
set -eu
export MCPTASK_SERVER="${MCPTASK_SERVER:-demo}"
release=${1:?usage: $0 RELEASE}

# An assignment ends the script when its command fails. In a pipe, or within
# another command's arguments, the exit code would be lost.
artifact=$(mcptask call build target="app-$release" --key "$release/build" \
  --expect '.data.warnings == 0' --jq .data.artifact)

env=$(mcptask call deploy env="preview of $artifact" --key "$release/deploy" \
  --answer approved=true --expect .data.deployed --jq .data.env)

mcptask call echo text="$release is live as the $env" --key "$release/announce" --jq .data
