// The names that a folder or a wildcard skips.

import { OWNER_TAG } from '../storage/owner.js'

/** What Hadoop, Spark, Hive, Impala, Delta Lake and Riffle itself put beside the data in a job's output. */
const MARKERS = [
  'SUCCESS',
  'temporary',
  'logs',
  String.raw`partition\.lst`,
  '(?:common_|spark_)?metadata',
  String.raw`(?:started|committed)_(?:vacuum)?\d+`,
  String.raw`(?:task_)?tmp\.(?:-ext-\d+|\d+_\d+)`,
  'impala_insert_staging',
  'delta_log',
  String.raw`\$folder\$`,
  `riffle-${OWNER_TAG.source}`,
]
const MARKER = new RegExp(`^_(?:${MARKERS.join('|')})$`)

/** Whether a name is skipped. `glob` is the part of a glob that matched it, if one did. */
export type HidingRule = (name: string, glob?: string) => boolean

/** Hides dot files and the markers of job outputs, unless a glob spells out the `.` or `_` that they start with. */
export const isHidden: HidingRule = (name, glob = '') =>
  name[0] !== glob[0] && (name[0] === '.' || MARKER.test(name))

/** Hadoop hides every name that starts with `.` or `_`. */
export const isHiddenFromHadoop: HidingRule = (name) => name[0] === '.' || name[0] === '_'
