#!/usr/bin/env bash
# The libraries show the C API and nothing else. A line of exported_symbols.txt
# is a promise: lines are added, and never removed.
set -euo pipefail

shared=$1 static=$2 promised=$3
names() { awk 'NF == 3 { print $3 }' | LC_ALL=C sort; }

echo "libtarn.so"
diff "$promised" <(nm --dynamic --defined-only "$shared" | names)
echo "libtarn.a"
diff "$promised" <(nm --extern-only --defined-only "$static" | names)

echo "pages of 16 KB"
diff <(echo 0x4000) <(readelf --wide --segments "$shared" | awk '$1 == "LOAD" { print $NF }' | sort -u)
