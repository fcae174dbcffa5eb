// One digest of everything, apart from the input and what job code reads, that decides the first step's map output.

import { createHash, type Hash } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { messageOf, UsageError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { printable } from '../base/text.js'
import { SKIP_ALL } from '../base/units.js'
import { identityOf } from '../storage/local-disk.js'
import type { StepShape } from '../task/plan.js'
import type { TaskSettings } from '../task/spec.js'
import { bundleDigest, engineDigest } from './code-digests.js'

/** The default limit follows `--memory` and is never below this, so that more or less memory changes no key. */
const LEAST_DEFAULT_RECORD_BYTES = 8 << 20

export async function jobKeyOf(bundle: string, step: StepShape, settings: TaskSettings): Promise<string> {
  const byName = <T>(record: Readonly<Record<string, T>>) =>
    Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1))
  const { params, encoding, spillCodec, skipBad, maxRecordBytes, sideFiles } = settings
  const hash = createHash('sha256').update(
    JSON.stringify({
      code: await bundleDigest(bundle),
      engine: await engineDigest(),
      node: [process.version, process.platform, process.arch],
      // A mapper that calls `getHours` or `toLocaleString` depends on these without saying so.
      zone: [process.env.TZ, ...[0, 6].map((month) => new Date(2020, month).getTimezoneOffset())],
      locale: new Intl.Collator().resolvedOptions().locale,
      params: byName(params),
      encoding,
      spillCodec,
      // Only under `all` do entries count the records that `map` refused.
      skipsBad: skipBad === SKIP_ALL ? 'all' : skipBad > 0,
      // Under --skip-bad the limit decides which records were passed over.
      maxRecordBytes: skipBad > 0 ? maxRecordBytes : Math.min(maxRecordBytes, LEAST_DEFAULT_RECORD_BYTES),
      // Without partitions, the same runs serve any number of reducers.
      reducers: step.hasPartition || step.reducers === 0 ? step.reducers : null,
    }),
  )
  for (const [name, path] of byName(sideFiles)) {
    await addTree(hash, name, path, []).catch((cause) => {
      const problem = printable(messageOf(cause))
      throw new UsageError(
        message`${option('state')} needs to read the side file ${printable(name)}: ${problem}.`,
        { cause },
      )
    })
  }
  return hash.digest('hex')
}

async function addTree(hash: Hash, name: string, path: string, ancestors: readonly string[]): Promise<void> {
  const stats = fs.statSync(path, { bigint: true, throwIfNoEntry: false })
  hash.update(JSON.stringify([name, stats?.isFile() ? Number(stats.size) : stats?.isDirectory()]))
  if (!stats) return // a link that leads nowhere
  if (stats.isFile()) {
    for await (const chunk of fs.createReadStream(path)) hash.update(chunk)
    return
  }
  if (!stats.isDirectory()) throw new Error('a pipe or device cannot be read twice. Save it to a file')
  const identity = identityOf(path, stats)
  if (ancestors.includes(identity)) return
  for (const child of (await fs.promises.readdir(path)).sort()) {
    await addTree(hash, `${name}/${child}`, join(path, child), [...ancestors, identity])
  }
}
