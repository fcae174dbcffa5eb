// A job that looks for some fields on every core. Each task stops once it has seen them all.

import type { InputFormat } from '../../input/format.js'
import { BuiltStep } from '../../task/step.js'
import type { FileTest } from './file-filter.js'
import { Quota } from './inputs.js'
import type { RecordSink } from './scan-mapper.js'
import { scanStep } from './scan-step.js'
import type { ScannedRecord } from './scanned-record.js'
import type { Spelling } from './spelling.js'
import { countSeen } from './unseen-fields.js'

export function search(
  spelling: Spelling,
  input: InputFormat,
  lists: readonly (readonly string[])[],
  files?: readonly FileTest[],
): BuiltStep {
  const quota = new Quota(lists.length)
  function sinkFor(_: unknown, record: ScannedRecord): RecordSink {
    const unseen = new Map(lists.entries())
    return {
      add() {
        countSeen(record, unseen)
        while (quota.left > unseen.size) quota.take()
      },
    }
  }
  const definition = { input, files, fields: lists.flat(), reducers: 0, setup: () => quota.reset() }
  return new BuiltStep(scanStep(spelling, definition, sinkFor, (format) => quota.stopping(format)))
}
