// The header of an application's line, as the kernel scans it.

import type { AppSyntax } from '../../kernel/line-syntax.js'
import { LEVEL_WORDS } from '../levels.js'
import { ZONE_NAMES } from '../time/zone-names.js'
import { DOUBTFUL_WORDS } from './header.js'

/** A field that is not wanted has column 0. */
export function appSyntax(timeColumn: number, levelColumn: number, messageColumn: number): AppSyntax {
  const levels = [...LEVEL_WORDS].map(
    ([word, level]) => [word, DOUBTFUL_WORDS.has(word) || word.length > 8 ? '' : level] as const,
  )
  return { kind: 'app', timeColumn, zoneNames: ZONE_NAMES, levelColumn, messageColumn, levels }
}
