# shellcheck shell=bash
# Compares an example with the command. Sourced, not run.

# expect_answer TARN MODEL PICTURE <OUTPUT
# Among OUTPUT must be a line "CLASS SCORE" for each of the ten digits, and the
# scores must be those of `tarn run`, but for the rounding of other kernels.
expect_answer() {
  awk '
    NF != 2 || $1 !~ /^[0-9]+$/ { next }
    FILENAME != "-" { expected[$1] = $2; next }
    { ++lines; error = $2 - expected[$1] }
    $1 in expected && $2 ~ /^[0-9]/ && error ^ 2 <= (1e-4 * $2) ^ 2 { right += !seen[$1]++; next }
    { print "class " $1 " has " $2 ", but tarn run gives " expected[$1] }
    END { print right + 0 " of 10 scores are those of tarn run"; exit right != 10 || lines != 10 }
  ' <("$1" run "$2" -i "$3" --top 10) -
}
