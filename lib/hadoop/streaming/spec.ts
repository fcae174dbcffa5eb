// A Streaming job as plain JSON, with every default filled in: all that its tasks need to know.

import type { SequenceCompression } from '../../bytes/sequence-file.js'

/** How pairs are written to a command, or read from one. */
export type ProtocolName = 'text' | 'keyonlytext' | 'rawbytes' | 'typedbytes'

/** The formats of a command's stdin and stdout. */
export interface CommandIO {
  readonly input: ProtocolName
  readonly inputSeparator: string
  readonly output: ProtocolName
  readonly outputSeparator: string
  /** How many fields of a line of output are its key. */
  readonly keyFields: number
}

/** A command's words, or one of the classes that Riffle has built in. */
export type Processor = readonly string[] | 'identity' | 'aggregate'

/** One `-k` of KeyFieldBasedPartitioner or KeyFieldBasedComparator. Everything counts from 1. */
export interface KeyField {
  readonly field: number
  readonly char: number
  /** 0 for the end of the key. */
  readonly endField: number
  /** 0 for the end of the field. */
  readonly endChar: number
  readonly numeric: boolean
  readonly reverse: boolean
}

/** Which bytes of a key pick its part file. */
export type PartitionerSpec =
  | { readonly kind: 'hash' }
  | { readonly kind: 'fields'; readonly fields: readonly KeyField[] }
  | { readonly kind: 'binary'; readonly left: number; readonly right: number }

/** How files become pairs. */
export type InputKind =
  | { readonly kind: 'text'; readonly delimiter?: string }
  | { readonly kind: 'nLines'; readonly lines: number }
  | { readonly kind: 'keyValue'; readonly separator: string }
  | { readonly kind: 'sequenceFile'; readonly asText: boolean }

/** The input format, and what decides the size of a split. Missing values depend on where a file is stored. */
export type InputSpec = InputKind & {
  readonly maps?: number
  readonly minBytes: number
  readonly localBlockBytes?: number
  readonly hdfsBlockBytes?: number
}

/** How pairs become files. */
export type OutputSpec = { readonly lazy: boolean } & (
  | { readonly kind: 'text'; readonly separator: string }
  | { readonly kind: 'null' }
  | {
      readonly kind: 'sequenceFile'
      readonly compression: SequenceCompression
      readonly codec?: 'deflate' | 'gzip'
    }
)

export interface StreamingSpec {
  readonly input: InputSpec
  /** Whether the mapper is given only the values. */
  readonly ignoreKey: boolean
  readonly mapper: Exclude<Processor, 'aggregate'>
  readonly mapIO: CommandIO
  readonly combiner: Processor
  readonly reducers: number
  readonly partitioner: PartitionerSpec
  /** With none, keys sort as bytes. */
  readonly order: readonly KeyField[]
  /** Separates the fields of `partitioner` and `order`. */
  readonly keySeparator: string
  readonly reducer: Processor
  /** Also used for the combiner. */
  readonly reduceIO: CommandIO
  readonly output: OutputSpec
  readonly commands: CommandConfig
  /** How often a file is read, by its identity, if that is more than once. */
  readonly repeats?: Readonly<Record<string, number>>
}

/** What all of a job's commands share. */
export interface CommandConfig {
  /** Where the job was started. */
  readonly launchFolder: string
  readonly settings: Readonly<Record<string, string>>
  /** How much of a setting's value reaches the environment. */
  readonly settingChars?: number
  /** From `-cmdenv`. */
  readonly variables: Readonly<Record<string, string>>
  readonly failsOnExitCode: boolean
  /** 0 for never. */
  readonly timeoutMs: number
  readonly reporterPrefix: string
  /** Whether their stderr is shown as it comes. */
  readonly verbose: boolean
}
