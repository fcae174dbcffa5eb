// The six levels, and what logs call them.

export const LEVELS = ['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR', 'FATAL'] as const
export type Level = (typeof LEVELS)[number]

/** Those of log4j, java.util.logging, Python, syslog, PostgreSQL, MySQL, Serilog, zerolog, zap, logrus and .NET.
 * Some formats cut them to four or five letters. */
const SPELLINGS: Record<Level, string> = {
  TRACE: 'TRACE TRC TRAC TRCE FINER FINEST VERBOSE VRB SILLY',
  DEBUG: 'DEBUG DBG DEBU DBUG FINE',
  INFO: 'INFO INF INFORMATION NOTICE NOTE LOG SYSTEM CONFIG SUCCESS',
  WARN: 'WARN WARNING WARNI WRN',
  ERROR: 'ERROR ERR ERRO EROR SEVERE FAIL FAILURE',
  FATAL: 'FATAL FTL FATA CRITICAL CRITI CRIT ALERT EMERG EMERGENCY PANIC PANI DPANIC',
}

/** By a word in capitals. */
export const LEVEL_WORDS: ReadonlyMap<string, Level> = new Map(
  LEVELS.flatMap((level) => SPELLINGS[level].split(' ').map((word) => [word, level] as const)),
)

/** klog, Android, MongoDB, etcd and Tornado write one letter. */
export const LEVEL_LETTERS: Readonly<Record<string, Level>> = {
  V: 'TRACE',
  D: 'DEBUG',
  I: 'INFO',
  W: 'WARN',
  E: 'ERROR',
  F: 'FATAL',
  C: 'FATAL',
}

/** The level that a word names, in any letter case. PostgreSQL and Apache number theirs, as in `DEBUG2`. */
export function levelNamed(word: string): Level | undefined {
  const capitals = word.toUpperCase()
  const isNumbered = word.length === 6 && /^(?:DEBUG|TRACE)\d$/.test(capitals)
  return LEVEL_WORDS.get(isNumbered ? capitals.slice(0, -1) : capitals)
}

const ANY_LEVEL_WORD = new RegExp(`(?<![a-z])(?:${[...LEVEL_WORDS.keys()].join('|')})(?![a-z])`, 'i')

/** It is several times as quick as the search for where a level stands. */
export const hasLevelWord = (text: string) => ANY_LEVEL_WORD.test(text)
