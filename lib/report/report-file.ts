// The file that `--report` names. It replaces only an earlier report.

import { realpath, rm } from 'node:fs/promises'
import { text } from 'node:stream/consumers'
import { messageOf, RiffleError, UsageError } from '../base/errors.js'
import { type Message, message, option } from '../base/message.js'
import { printable } from '../base/text.js'
import { openQuotingFile, truncate } from '../output/quoting-file.js'
import { localDisk } from '../storage/local-disk.js'
import type { JobStatus } from '../task/status.js'

/** Raised when a field is removed or changes its meaning. */
const REPORT_VERSION = 1
const OPENING_BYTES = 200
const OPENING_OF_A_REPORT =
  /^(?:$|\{\n {2}"reportVersion": \d+,\n {2}"id": "|<!doctype html>\n<html [^>]*data-riffle-report)/

/** The text of the JSON report. */
export function jsonOf(status: JobStatus): string {
  return `${JSON.stringify({ reportVersion: REPORT_VERSION, ...status }, undefined, 2)}\n`
}

/** Tries the path before the job starts. `sources` are the files that the report may quote. */
export async function checkReport(path: string, sources: readonly string[]): Promise<void> {
  try {
    const entry = await localDisk.stat(path)
    if (entry?.kind === 'stream') return // opening and closing a pipe would end its reader
    await assertReplaceable(path)
    const file = await openQuotingFile(path, sources)
    try {
      if (!entry) await file.appendFile('\n') // an empty file can be created even on a full disk
    } finally {
      await file.close()
      if (!entry) await rm(await realpath(path))
    }
  } catch (cause) {
    throw cause instanceof RiffleError ? cause : new UsageError(cannotWrite(path, cause), { cause })
  }
}

/** Saves a status as JSON or as a page, by the path's extension. */
export async function saveReport(path: string, status: JobStatus, sources: readonly string[]): Promise<void> {
  const render = /\.json$/i.test(path) ? jsonOf : (await import('./page/page.js')).pageOf
  const report = render(status)
  try {
    await assertReplaceable(path)
    const file = await openQuotingFile(path, sources)
    await truncate(file)
      .then(() => file.appendFile(report))
      .finally(() => file.close())
  } catch (cause) {
    throw cause instanceof RiffleError ? cause : new RiffleError(cannotWrite(path, cause), { cause })
  }
}

async function assertReplaceable(path: string): Promise<void> {
  if ((await localDisk.stat(path))?.kind !== 'file') return
  if (OPENING_OF_A_REPORT.test(await text(localDisk.read(path, 0, OPENING_BYTES)))) return
  throw new UsageError(
    message`${option('report')} replaces only an earlier report, which ${printable(path)} is not. Name a new file.`,
  )
}

function cannotWrite(path: string, cause: unknown): Message {
  return message`Cannot write the report ${printable(path)}: ${printable(messageOf(cause))}. Give ${option('report')} another path.`
}
