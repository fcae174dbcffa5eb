// A line of JSON or logfmt in an application's log, as when its libraries differ or its format was changed.

import { LEVELS, type Level, levelNamed } from '../levels.js'
import { structureParser } from '../structure.js'

export interface StructuredEntry {
  readonly level: Level
  readonly time?: string
  readonly message: string
}

/** Those of slog, zap, logrus, pino, winston, Python, Logstash, ECS, Serilog, hclog and Google Cloud. */
const LEVEL_KEYS = ['level', 'lvl', 'severity', 'levelname', 'log.level', 'LogLevel', '@level', '@l']
const TIME_KEYS = ['time', 'timestamp', '@timestamp', 'ts', 't', 'asctime', 'Timestamp', '@t']
const MESSAGE_KEYS = ['msg', 'message', 'event', 'Message', '@message', '@m']

const fieldsOf = structureParser()

/** Undefined unless the line names its level. Other JSON is more likely a value that the line above printed. */
export function structuredEntry(line: string): StructuredEntry | undefined {
  const fields = fieldsOf(line)
  if (!fields) return undefined
  function textAt(keys: readonly string[]): string | undefined {
    const value = keys.map((key) => fields?.[key]).find((one) => one !== undefined && typeof one !== 'object')
    return value?.toString()
  }
  const name = textAt(LEVEL_KEYS) ?? ''
  // pino and bunyan number the levels in tens.
  const level = /^[1-6]0$/.test(name) ? LEVELS[+name / 10 - 1] : levelNamed(name)
  return level && { level, time: textAt(TIME_KEYS) || undefined, message: textAt(MESSAGE_KEYS) ?? line }
}
