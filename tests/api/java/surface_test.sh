#!/usr/bin/env bash
# Holds what the binding shows, and what it asks of the platform:
#   surface_test.sh JAVAP JAR JNI_LIBRARY
set -euo pipefail
export LC_ALL=C

javap=$1 jar=$2 library=$3
mapfile -t classes < <(python3 -m zipfile --list "$jar" | sed -n 's/\.class .*//p')
"$javap" -cp "$jar" -verbose "${classes[@]}" >"$TEST_TMPDIR/classes"

echo "Java 8 bytecode:"
diff <(echo "  major version: 52") <(grep 'major version' "$TEST_TMPDIR/classes" | sort -u)

echo "The public members, none of which may ever go:"
"$javap" -cp "$jar" -public "${classes[@]}" | sed -n '/^public/,/^}/p' |
  diff tests/api/java/public_members.txt -

echo "The platform's members. Add one only if Android 7 (API 24) has it, or D8 rewrites it:"
sed -nE 's,.*= (Interface)?(Method|Field)ref .*// (java/.*),\3,p' "$TEST_TMPDIR/classes" | sort -u |
  diff tests/api/java/platform_members.txt -

echo "The native library's symbols:"
diff <(echo JNI_OnLoad) <(nm --dynamic --defined-only --format=just-symbols "$library")
