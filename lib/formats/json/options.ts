import { checkOptions, FLAG, isText } from '../../base/arguments.js'
import { UsageError } from '../../base/errors.js'
import { formatOption, message } from '../../base/message.js'

/** Options of `json()`. At most one may be given. */
export interface JsonOptions {
  /** The path of the array that holds the records, as in `data.items`. It may lead through other arrays. */
  records?: string
  /** Makes each value at the top one record, even an array or a CloudTrail file. */
  documents?: boolean
  /** Says that each line is one record, so that a file can be split. */
  lines?: boolean
}

const OPTIONS: (keyof JsonOptions)[] = ['records', 'documents', 'lines']

export function checkJsonOptions(options: JsonOptions): void {
  checkOptions('json', options, {
    records: [isText, "a path, such as 'data.items'"],
    documents: FLAG,
    lines: FLAG,
  })
  const [one, other] = OPTIONS.filter((name) => (options[name] ?? false) !== false)
  if (other)
    throw new UsageError(
      message`${formatOption(one, undefined)} cannot go with ${formatOption(other, undefined)}.`,
    )
}

/** A path without the marks of jq and JSONPath: `.data.items[]` and `$.data.items[*]` are `data.items`. */
export function plainPath(path: string): string {
  return path.replace(/\[\*?\]/g, '').replace(/^\$?(?:\.|$)/, '')
}
