// What to try, once a job's bottleneck is known. An option is named only if it would affect that job.

import type { Activity } from '../base/metrics.js'
import { formatBytes, printable } from '../base/text.js'
import type { AttemptStatus, JobStatus } from '../task/status.js'

export const SLOW_PIPE_ADVICE =
  'A pipe is read only as fast as it is written. Speed up the program that writes it, or name the files that it reads.'

/** For a map task that kept the other workers waiting. */
export function slowMapAdvice({ reads, input, step }: AttemptStatus, { files }: JobStatus): string {
  if (step > 1) return `It maps what one task of step ${step - 1} wrote, so give that step more tasks.`
  if (reads === 'pipe')
    return `${SLOW_PIPE_ADVICE} If the job's own code is the slow part, save the input as several files.`
  if (reads === 'segment')
    return 'The workers shared this file, and one segment of it was slow. A smaller --split-size makes smaller segments.'
  const codec = files.find(({ file }) => printable(file) === input)?.codec
  return codec
    ? `This ${codec} file was read whole by one worker. Cut it into several files, or compress it with bgzip.`
    : 'Give the input as several files, or try a smaller --split-size, so that every worker has a task.'
}

/** For a reduce task that kept the other workers waiting, when no single key is the cause. */
export function slowReduceAdvice({ step }: AttemptStatus, { steps, query, settings }: JobStatus): string {
  const mayBeOutput = !settings.output && step === steps.length
  const orOutput = mayBeOutput ? ' Check that whatever reads the output keeps up.' : ''
  if (!steps[step - 1].hasOwnReducers)
    return `Try more --reducers, to spread its keys over more tasks.${orOutput}`
  if (query)
    return `One task must see all of these rows, so a --where that leaves fewer would help.${orOutput}`
  return `The job sets its own number of reducers. Raise that, if it doesn't need all its keys in one task.${orOutput}`
}

function readingAdvice({ files, attempts, settings }: JobStatus): string {
  if (attempts.some(({ reads }) => reads === 'pipe')) return SLOW_PIPE_ADVICE
  if (files.some(({ codec }) => codec === 'bzip2' || codec === 'xz'))
    return 'bzip2 and xz are slow to decompress. Input in zstd or gzip reads faster.'
  if (attempts.some(({ reads }) => reads === 'segment'))
    return 'That is parsing, and waiting for the one thread that reads a file which cannot be split. Several files would be read in parallel.'
  const orState = settings.state ? '' : ', or use --state to map only what is new'
  return `That is fetching, decompressing and parsing. Add --workers${orState}.`
}

function shuffleAdvice({ steps, query }: JobStatus): string {
  if (query) return 'Keep fewer records with --where, or add --workers.'
  return steps.some(({ isCombined, keys, values }) => !isCombined && values > 2 * keys)
    ? 'Keys repeat, so if their values can be folded, a combine would shrink the shuffle.'
    : 'Emit fewer or smaller pairs, or add --workers.'
}

/** For a job whose time went mostly to one activity. */
export const ACTIVITY_ADVICE: Record<Activity, (status: JobStatus) => string> = {
  reading: readingAdvice,
  mapping: () => 'Drop unwanted records early, do less for each of the rest, or add --workers.',
  sorting: shuffleAdvice,
  spilling: (status) =>
    status.counters.SPILLED_BYTES === 0
      ? `Its runs stayed in memory. ${shuffleAdvice(status)}`
      : `It spilled ${formatBytes(status.counters.SPILLED_BYTES)}; try --tmp on a faster disk. ${shuffleAdvice(status)}`,
  merging: (status) =>
    status.counters.SPILLED_BYTES === 0
      ? `Its runs stayed in memory. ${shuffleAdvice(status)}`
      : 'More --memory makes fewer runs to merge, and --tmp on a faster disk reads them faster.',
  reducing: shuffleAdvice,
  writing: ({ settings }) =>
    settings.compress
      ? 'Try a faster codec for --compress, such as lz4, or a faster disk.'
      : settings.output
        ? 'The disk is the bottleneck. Try a faster one, or write less with --compress lz4.'
        : 'The reader of the output is the bottleneck. Try -o DIR on a fast disk.',
}
