// Where a job's workers run, and what they need there.

import { describeBinary } from '../../codecs/binary-data.js'
import { detectCodec } from '../../codecs/registry.js'
import type { Settings } from '../base/settings.js'
import { type InputFile, packedStreamOf } from '../input/split.js'
import { storedHead } from '../input/stored-bytes.js'
import type { JobSource } from '../scheduler/submitted-job.js'
import { schemeOf } from '../storage/paths.js'
import { SMALL_INPUT_BYTES, SMALL_INPUT_FILES } from '../workers/small-input.js'

/** One worker maps this much before another could start. */
const INPUT_BYTES_PER_WORKER = 256 << 10

/** No bounded task over a small input could stall for this long. */
const AMPLE_TIMEOUT_MS = 60_000

/** How many workers to start before they are called. */
export function workersNeededAtOnce(workers: number, inputBytes: number): number {
  return Math.min(workers, 1 + Math.floor(inputBytes / INPUT_BYTES_PER_WORKER))
}

/** Whether a job is sure to end soon and within its memory, so that no supervisor need watch it. */
export async function fitsOwnThread(
  code: string | JobSource,
  settings: Settings,
  files: readonly InputFile[],
): Promise<boolean> {
  const isSmall =
    files.length <= SMALL_INPUT_FILES &&
    files.every((file) => !file.isStream) &&
    files.reduce((total, file) => total + file.size, 0) <= SMALL_INPUT_BYTES
  const isPlain =
    settings.state === undefined &&
    !settings.inspectBrk &&
    (settings.taskTimeoutMs || Infinity) >= AMPLE_TIMEOUT_MS &&
    settings.files.length + settings.archives.length === 0
  if (typeof code === 'string' || !code.isBounded || !isSmall || !isPlain || needsTls(code, settings))
    return false
  return !(await Promise.all(files.map(mayBeCompressed))).includes(true)
}

async function mayBeCompressed(file: InputFile): Promise<boolean> {
  if (packedStreamOf(file)) return true
  try {
    const head = await storedHead(file)
    // A binary format may compress its own blocks.
    return detectCodec(file.name, head) !== undefined || describeBinary(head) !== undefined
  } catch {
    return true // its task will say what is wrong
  }
}

/** Whether the workers may connect to a server. A query's expressions cannot wait for one. */
export function needsTls(code: string | JobSource, { input, output = '', runner }: Settings): boolean {
  const isQuery = typeof code !== 'string' && code.query !== undefined
  return (
    !isQuery ||
    runner !== 'local' ||
    [...Object.values(input).flat(), output].some((path) => schemeOf(path) !== undefined)
  )
}
