#!/bin/bash
# The programs as pipelines of GNU sort, mawk and pigz, and one of them in Miller.
# usage: shell.sh PROGRAM INPUT OUTPUT SCRATCH CORES MEMORY_BYTES
set -euo pipefail
export LC_ALL=C
program=$1 input=$2 output=$3 scratch=$4 cores=$5 memory_bytes=$6

# Short relative names keep 20,000 files within the limit on a command's length.
cd "$input"
files=(*)

sorted() {
  sort --buffer-size="${memory_bytes}b" --parallel="$cores" --temporary-directory="$scratch" "$@"
}

awk_over_input() {
  if [[ ${files[0]} == *.gz ]]; then pigz -dc "${files[@]}" | mawk "$1"; else mawk "$1" "${files[@]}"; fi
}

run_wordcount() {
  awk_over_input '
    { for (i = 1; i <= NF; i++) count[$i]++ }
    END { for (word in count) print word "\t" count[word] }' | sorted
}

run_logs() {
  awk_over_input '
    { bytes[$7] += $10 }
    END { for (path in bytes) printf "%s\t%.0f\n", path, bytes[path] }' | sorted
}

run_sessions() {
  awk_over_input '{
    hours = substr($4, 2, 2) * 24 + substr($4, 14, 2)
    printf "%s %08d\n", $1, (hours * 60 + substr($4, 17, 2)) * 60 + substr($4, 20, 2)
  }' | sorted | mawk '
    $1 != client { if (sessions) print client "\t" sessions; client = $1; sessions = 0; previous = -1e6 }
    { if ($2 - previous > 1800) sessions++; previous = $2 }
    END { print client "\t" sessions }'
}

run_sort() {
  sorted "${files[@]}"
}

run_miller_logs() {
  mlr --inidx --ifs ' ' --onidx --ofs tab stats1 -a sum -f 10 -g 7 then sort -f 7 "${files[@]}"
}

mkdir "$output"
"run_$program" >"$output/part-0"
