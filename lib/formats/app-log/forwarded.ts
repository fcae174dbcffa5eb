// The level of a line that another program has put behind its own time, as syslog does.

import { hasLevelWord, type Level, levelNamed } from '../levels.js'
import { matchAt } from '../log-text.js'
import { PRIORITY } from '../syslog/parser.js'
import { isPlausible, senderAt } from '../syslog/sender.js'
import type { OpeningTime } from '../time/opening.js'
import { headerOf, mayBeGo } from './header.js'
import { structuredEntry } from './structured.js'

const BY_SEVERITY: readonly Level[] = ['FATAL', 'FATAL', 'FATAL', 'ERROR', 'WARN', 'INFO', 'INFO', 'DEBUG']
/** A level of one letter opens a line, or follows the time that does. */
const MAY_HAVE_LETTER = /^[\d[]|^[A-Z][\d/]/
/** BusyBox spells the priority out, as in `daemon.err`. */
const NAMED_PRIORITY =
  / (?:[\w.-]{1,64} )?(?:kern|user|mail|daemon|auth(?:priv)?|syslog|cron|local\d)\.([a-z]{3,7}) /y

/** The message's own level, or else that of its priority. */
export function forwardedLevel(line: string, time: OpeningTime): Level | undefined {
  if (mayBeGo(line, time)) return undefined
  const sender = senderAt(line, time.end)
  const sent = isPlausible(sender, line) ? line.slice(sender.end) : undefined
  const own =
    structuredEntry(sent ?? line.slice(time.end + 1)) ??
    (sent && (MAY_HAVE_LETTER.test(sent) || hasLevelWord(sent)) ? headerOf(sent) : undefined)
  if (own?.level) return own.level
  const priority = PRIORITY.exec(line)
  if (priority) return BY_SEVERITY[+priority[1] % BY_SEVERITY.length]
  return levelNamed(matchAt(NAMED_PRIORITY, line, time.end)?.[1] ?? '')
}
