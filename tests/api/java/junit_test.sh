#!/usr/bin/env bash
# Runs the JUnit tests, with JNI's own checks on:  junit_test.sh JAVA JNI_LIBRARY TESTS JAR...
set -euo pipefail

java=$1 library=$2
shift 2
log=$TEST_TMPDIR/log
LC_ALL=C.UTF-8 "$java" -Xcheck:jni -XX:TieredStopAtLevel=1 -Djava.library.path="${library%/*}" \
  -Djava.io.tmpdir="$TEST_TMPDIR" --add-opens java.base/java.io=ALL-UNNAMED -cp "$(IFS=: && echo "$*")" \
  org.junit.platform.console.ConsoleLauncher --scan-class-path "$1" --fail-if-no-tests \
  --disable-banner --disable-ansi-colors 2>&1 | tee "$log"

# The JVM only warns of most misuses of JNI.
! grep -E 'WARNING.*(JNI|native method)' "$log"
