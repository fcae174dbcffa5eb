// What has been read from each of a job's files. A split counts only once its task has succeeded, so a file with
// splits still to come is marked as partly read.

import { printable } from '../base/text.js'
import { type FileAccount, newAccount, type Split } from '../input/split.js'
import type { FileStatus } from '../task/status.js'

interface FileTotals {
  readonly total: FileAccount
  /** As stored. Unknown for a pipe. */
  size?: number
  expected: number
  added: number
}

/** The accounts of a job's files, in the order of their first mention. */
export class FileLedger {
  private readonly entries = new Map<string, FileTotals>()

  get files(): FileStatus[] {
    return Array.from(this.entries.values(), ({ total, size, expected, added }) =>
      added >= expected ? total : { ...total, unread: added === 0 ? 'all' : 'some', size },
    )
  }

  /** Says that an account will come for each of these. */
  expect(splits: readonly Split[]): void {
    for (const split of splits) {
      const entry = this.entries.get(split.file.name) ?? { total: newAccount(split), expected: 0, added: 0 }
      this.entries.set(split.file.name, entry)
      entry.size = split.file.isStream ? undefined : split.file.size
      entry.expected++
    }
  }

  add(account: FileAccount): void {
    const entry = this.entries.get(account.file)
    if (!entry) return void this.entries.set(account.file, { total: { ...account }, expected: 1, added: 1 })
    const { total } = entry
    for (const field of ['bytes', 'records', 'rejected', 'holeBytes'] as const) total[field] += account[field]
    total.codec ??= account.codec
    if (account.damage) total.damage ??= account.damage
    if (account.unfinishedBytes) total.unfinishedBytes ??= account.unfinishedBytes
    entry.added++
  }

  /** The file that an error is about. Such an error opens with its place: `file:`, `file:line` or `file, byte`. */
  namedBy(error: string): string | undefined {
    const isNamed = (file: string) => {
      const name = printable(file)
      return (
        error.startsWith(name) && /^(: |:\d+: |, (bytes?|record|from byte) \d)/.test(error.slice(name.length))
      )
    }
    return [...this.entries.keys()].filter(isNamed).sort((a, b) => b.length - a.length)[0]
  }
}
