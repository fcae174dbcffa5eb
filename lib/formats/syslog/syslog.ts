import { checkOptions } from '../../base/arguments.js'
import type { ByteBatch } from '../../bytes/byte-batch.js'
import type { InputFormat, SplitSource } from '../../input/format.js'
import { joinedLines } from '../../input/joined-lines.js'
import { LineBatch, parseBatch } from '../../input/read-lines.js'
import { describeFormat } from '../descriptor.js'
import { yearHints } from '../time/file-times.js'
import { timeOptionsOf } from '../time/flags.js'
import { TIME_OPTIONS } from '../time/reader.js'
import { SYSLOG_FIELDS, type SyslogOptions, type SyslogRecord, syslogParser } from './parser.js'
import { recogniseSyslog } from './recognise.js'

export type { SyslogOptions, SyslogRecord }

const SPACE = 0x20
const TAB = 0x09

/** journalctl and BSD's syslogd indent the later lines of a message. */
function startsIn({ bytes, bounds }: ByteBatch) {
  return (index: number) => {
    const at = bounds[2 * index]
    return at < bounds[2 * index + 1] && bytes[at] !== SPACE && bytes[at] !== TAB
  }
}

/** Syslog in the forms of RFC 5424, RFC 3164, rsyslog's files and journalctl, in any mix. */
export function syslog(options: SyslogOptions = {}): InputFormat<SyslogRecord> {
  checkOptions('syslog', options, TIME_OPTIONS)
  // Wrong options are refused when the job is defined, not in its first task.
  syslogParser(options)
  async function* read(source: SplitSource) {
    const parse = syslogParser(options, yearHints(source))
    for await (const [records, firstLine] of joinedLines(source, { startsIn, givesAtPause: true }))
      yield parseBatch(source, new LineBatch(records, firstLine), parse)
  }
  return { name: 'syslog', text: true, splittable: true, read }
}

describeFormat(syslog, {
  name: 'syslog',
  summary: 'RFC 5424, RFC 3164, the files of rsyslog, and journalctl',
  example: 'Oct 11 22:14:15 web sshd[42]: Accepted key\nOct 11 22:15:01 web cron[7]: Started\n',
  shape: 'object',
  fields: SYSLOG_FIELDS,
  args: (request) => [timeOptionsOf(request)],
  recognise: recogniseSyslog,
})
