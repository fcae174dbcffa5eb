// The `HOST APP[PID]: ` of RFC 3164. A host is left out by local senders, and a tag by the daemon's own notes.

import { levelNamed } from '../levels.js'
import { matchAt } from '../log-text.js'

/** Who wrote a line, and where its message starts. Text that the line lacks is empty. */
export interface Sender {
  readonly host: string
  readonly app: string
  readonly pid: string
  readonly end: number
}

/** Nearly every line is of this form, which one match settles. */
const USUAL = / ([^\s[:]+) ([^\s[:]+)(?:\[([^\s\]]*)\])?: /y
const SPACES = /\s*/y
const HOST = /(\S*(?:[^\s:]|::))(?:\s+|$)/y
/** IPv6, or a host and its port, whose colon ends no tag. */
const ADDRESS = /(?:\[?[\da-f]{0,4}:[\da-f]{0,4}:[\da-f:.]*(?:%\w+)?\]?|[\w.-]+:\d+)(?=\s|$)/iy
/** With no space after it, a colon may be a URL's, a clock's or part of `::`. */
const ONE_WORD = /([^\s[:]+)(?:\[([^\s\]]*)\](?:: ?| |$)|:(?: |$|(?<=[A-Za-z_)]\d{0,9}:)(?![/\\:])))/y
/** A message could open with words and a colon too, so these need a process's number, or else the look of a name.
 * BusyBox's `auth.info` is no part of a tag. */
const WORDS_AND_PID =
  /(?!-+ |\w+\.(?:debug|info|notice|warn|warning|err|crit|alert|emerg) )([^\s[:]{1,48}(?: [^\s[:]{1,48}){1,5})\[(\d+)\](?:: ?| (?=[<(]))/y
const NAME_IN_WORDS = /(\p{L}[^\s[:]{0,47}(?: (?:\p{Lu}|\d+\.)[^\s[:]{0,47}){1,3}):(?: |$)/uy

const HOST_NAME = /^(?!\d+$)[\p{L}\d_:][\p{L}\w.:%-]*$/u
/** PostgreSQL puts these where it puts a level. */
const POSTGRES_LABEL = /^(?:DETAIL|HINT|QUERY|CONTEXT|LOCATION|STATEMENT)$/

/** A host or a program may be called `log` or `system`, but not in capitals. */
function isLevel(word: string): boolean {
  const isName = /^(?:log|system|config|note|alert)$/i.test(word) && word !== word.toUpperCase()
  return (!isName && levelNamed(word) !== undefined) || POSTGRES_LABEL.test(word)
}

/**
 * Whether this is a host and a program, and not an application's level, thread or first words. A tag with a space
 * within it, or none after it, counts only if it has a process.
 */
export function isPlausible({ host, app, pid, end }: Sender, line: string): boolean {
  if (app === '' || (host !== '' && !HOST_NAME.test(host))) return false
  if (isLevel(host) || isLevel(pid) || app.split(' ').some(isLevel)) return false
  return pid !== '' || (!app.includes(' ') && (line[end - 1] === ' ' || end === line.length))
}

export function senderAt(line: string, from: number): Sender {
  const usual = matchAt(USUAL, line, from)
  if (usual) return { host: usual[1], app: usual[2], pid: usual[3] ?? '', end: USUAL.lastIndex }
  matchAt(SPACES, line, from)
  let at = SPACES.lastIndex
  const isTag = !matchAt(ADDRESS, line, at) && matchAt(ONE_WORD, line, at)?.[0].includes(':')
  const [hostText = '', host = ''] = (!isTag && matchAt(HOST, line, at)) || []
  at += hostText.length
  const [tag = '', app = '', pid = ''] =
    matchAt(ONE_WORD, line, at) ?? matchAt(WORDS_AND_PID, line, at) ?? matchAt(NAME_IN_WORDS, line, at) ?? []
  return { host, app, pid, end: at + tag.length }
}
