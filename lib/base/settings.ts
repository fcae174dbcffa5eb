/** A job's options, checked and with their defaults filled in. Paths are absolute, and sizes are in bytes. */
export interface Settings {
  /** By input name, as given. A job without `inputs` has one, named "". */
  readonly input: Readonly<Record<string, readonly string[]>>
  /** The output folder. Absent if results go to a stream. */
  readonly output?: string
  readonly runner: string
  readonly workers: number
  readonly memoryBytes: number
  readonly splitBytes?: number
  readonly reducers?: number
  readonly maxMaps?: number
  readonly maxRecordBytes: number
  readonly hideUnderscored: boolean
  readonly wholeArchives: boolean
  readonly tmp: string
  readonly overwrite: boolean
  readonly compress?: string
  readonly encoding: string
  readonly params: Readonly<Record<string, string>>
  readonly files: readonly string[]
  readonly archives: readonly string[]
  readonly skipBad: number
  readonly rejects?: string
  readonly salvage: boolean
  readonly spillCodec: string
  readonly mergeWidth?: number
  readonly encryptSpills: boolean
  readonly maxAttempts: number
  /** 0 for none. */
  readonly taskTimeoutMs: number
  readonly inspectBrk: boolean
  readonly inspectPort: number
  readonly state?: string
  readonly report?: string
  readonly ui: boolean
  readonly quiet: boolean
  readonly queue?: string
  readonly reservation?: string
  readonly nodeArchive?: string
  /** Hadoop settings, from `-D`. */
  readonly define: Readonly<Record<string, string>>
}
