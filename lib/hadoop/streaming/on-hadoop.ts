// `riffle streaming --runner yarn`: the options are passed to the user's own Hadoop, which runs the job.

import { existsSync, statSync } from 'node:fs'
import { basename, isAbsolute, normalize, sep } from 'node:path'
import { spell } from '../../base/message.js'
import { printable } from '../../base/text.js'
import type { ClientLog } from '../../runners/yarn/client-log.js'
import { aclRefusal, whereLogsAre } from '../../runners/yarn/diagnosis.js'
import { commandWords, type HadoopOptions, listedPaths } from './arguments.js'

/** Hadoop accepts generic options only before the others, and ignores a repeated list option. */
const GENERIC = ['D', 'conf', 'fs', 'jt']
const GENERIC_LISTS = ['files', 'archives', 'libjars']

const MISSING_INPUT = /Input path does not exist|matches 0 files/

/** The arguments that follow `hadoop jar hadoop-streaming.jar`. */
export function hadoopArguments(options: HadoopOptions): string[] {
  const [generic, others]: string[][] = [[], []]
  for (const [name, values] of Object.entries(options)) {
    const flag = `-${name}`
    const pairs = values.flatMap((value) => [flag, value])
    if (GENERIC_LISTS.includes(name)) generic.push(flag, values.join(','))
    else if (GENERIC.includes(name)) generic.push(...pairs)
    else others.push(...(pairs.length > 0 ? pairs : [flag]))
  }
  return [...generic, ...others]
}

/** What to try after a failure. Most of it is for a job that worked locally. */
export function adviceAfter(options: HadoopOptions, log: ClientLog): string[] {
  const refusal = aclRefusal(log)
  if (refusal) return [spell(refusal, 'command')]
  if (MISSING_INPUT.test(log.problem.join())) {
    return [
      "With --runner yarn, a path with no scheme is in the cluster's file system. Copy local files there with hadoop fs -put.",
    ]
  }
  if (log.outcome !== 'failed') return []
  const unsent = unsentFiles(options).map(
    (path) => `${printable(path)} is on this machine, but was not sent to the cluster. Name it in -files.`,
  )
  return [...unsent, whereLogsAre(log)]
}

/** The files that a command finds in the folder where the job was started, but not in a container's. */
function unsentFiles({ mapper, combiner, reducer, ...rest }: HadoopOptions): string[] {
  const paths = listedPaths(rest.files, rest.file, rest.cacheFile, rest.archives, rest.cacheArchive)
  const sent = paths.map((path) => basename(path.replace(/.*#/, '')))
  const named = [mapper, combiner, reducer].flatMap((command) => commandWords(command?.[0] ?? ''))
  return [...new Set(named)].filter(
    (word) =>
      !isAbsolute(word) &&
      !sent.includes(normalize(word).split(sep)[0]) &&
      existsSync(word) &&
      statSync(word).isFile(),
  )
}
