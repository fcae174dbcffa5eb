// Which types a job's pairs have after each stage.

import { LONG, type PairTypes, TEXT } from './data-types.js'
import { UnsupportedError } from './hadoop-settings.js'
import { PROTOCOLS } from './protocols.js'
import type { StreamingSpec } from './spec.js'

/** The types in the shuffle. */
export function mapOutputTypes({ mapper, mapIO, input }: StreamingSpec): PairTypes {
  if (mapper !== 'identity') return PROTOCOLS[mapIO.output].types
  if (input.kind === 'sequenceFile' && !input.asText) {
    throw new UnsupportedError(
      'IdentityMapper with SequenceFileInputFormat',
      'Use -mapper cat, or SequenceFileAsTextInputFormat.',
    )
  }
  return { key: input.kind === 'text' || input.kind === 'nLines' ? LONG : TEXT, value: TEXT }
}

/** The types in the part files. */
export function outputTypes(spec: StreamingSpec): PairTypes {
  return typeof spec.reducer === 'string' ? mapOutputTypes(spec) : PROTOCOLS[spec.reduceIO.output].types
}
