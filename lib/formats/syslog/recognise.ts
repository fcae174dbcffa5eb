// Tells syslog from an application's log, whose `TIME INFO Started: …` would parse as a message from the host INFO.

import type { Evidence, FileHead } from '../descriptor.js'
import { PRIORITY, type SyslogRecord, syslogParser } from './parser.js'
import { isPlausible } from './sender.js'

/** As daemons and journalctl write a time: never with a comma or slashes, or with its day first. */
const DAEMON_TIME =
  /^(?:[A-Za-z]{3,9} +\d\d? (?:\d{4} )?|(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d[T ])\d\d?:\d\d:\d\d(?!,)/

function isFromDaemon({ facility, host, app, pid, message }: SyslogRecord, line: string): boolean {
  const sender = { host, app, pid, end: line.length - message.length }
  return facility !== null || (host !== '' && isPlausible(sender, line))
}

export function recogniseSyslog(head: FileHead): Evidence | undefined {
  const parse = syslogParser()
  /** Of the last line that was not indented. */
  let isSyslog = false
  return head.tryLines((line) => {
    if (/^(?:[ \t]|░░)/.test(line)) return isSyslog
    isSyslog = false
    if (!PRIORITY.test(line) && !DAEMON_TIME.test(line)) return false
    const record = parse(line)
    isSyslog = record !== undefined && isFromDaemon(record, line)
    return isSyslog
  })
}
