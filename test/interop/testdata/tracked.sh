#!/bin/sh
# Usage: tracked.sh FILE COMMAND...
# Notes in FILE the process ids of a stdio server and of whatever holds it, so that a test can see both end.
echo "$$ $PPID" >>"$1"
shift
exec "$@"
