#!/bin/sh
# Prints what a task is told, and leaves a file for the output.
lines=$(wc -l </dev/stdin)
echo "reporter:counter:Shell,Tasks,1" >/dev/stderr
echo "$mapreduce_task_partition $mapred_task_partition $mapreduce_task_ismap $mapreduce_job_reduces $lines"
echo "$mapreduce_map_input_file $map_input_file $mapreduce_map_input_start $mapreduce_map_input_length"
echo "$GREETING $my_own_setting $mapreduce_job_name"
echo "$mapreduce_task_attempt_id $mapreduce_job_id" | sed 's/local[0-9]*/local/g'
mkdir -p "${mapreduce_task_output_dir#file:}/side"
echo "$lines" >"${mapreduce_task_output_dir#file:}/side/lines-$mapreduce_task_partition"
