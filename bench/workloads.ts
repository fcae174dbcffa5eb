// A workload is a program and the data that it reads. Riffle runs jobs/PROGRAM.ts, and each peer has
// its own version of the program in peers/. Sizes are those of scale 1, before compression.
import type { DatasetSpec } from './data/datasets.js'

export type ProgramName = 'wordcount' | 'logs' | 'sessions' | 'sort' | 'activity'

export interface Workload {
  program: ProgramName
  data: DatasetSpec
}

/** The four workloads that every peer runs and that the targets are set on. */
export const REFERENCE_WORKLOADS = {
  wordcount: { program: 'wordcount', data: { kind: 'text', megabytes: 500 } },
  logs: { program: 'logs', data: { kind: 'accessLog', megabytes: 1000, files: 8, gzip: true } },
  sessions: { program: 'sessions', data: { kind: 'accessLog', megabytes: 1000, files: 8 } },
  sort: { program: 'sort', data: { kind: 'randomRows', megabytes: 1000 } },
} satisfies Record<string, Workload>

/** Shapes of data that would punish an engine tuned for the reference workloads alone. */
export const SHAPE_WORKLOADS: Record<string, Workload> = {
  'long-prefix': { program: 'sort', data: { kind: 'urlRows', megabytes: 200 } },
  'distinct-keys': { program: 'wordcount', data: { kind: 'uniqueWords', megabytes: 100 } },
  'hot-key': { program: 'sessions', data: { kind: 'skewedAccessLog', megabytes: 250, files: 8 } },
  objects: { program: 'activity', data: { kind: 'events', megabytes: 150, files: 4 } },
  'non-ascii': { program: 'wordcount', data: { kind: 'worldText', megabytes: 100 } },
  presorted: { program: 'sort', data: { kind: 'sortedRows', megabytes: 200 } },
  'small-files': { program: 'logs', data: { kind: 'accessLog', megabytes: 100, files: 20_000 } },
  'one-gzip': { program: 'logs', data: { kind: 'accessLog', megabytes: 250, gzip: true } },
}

/** A workload's data at another scale. Where there are many files, they get fewer instead of smaller. */
export function scaled(data: DatasetSpec, scale: number): DatasetSpec {
  const files = data.files && data.files > 100 ? Math.ceil(data.files * scale) : data.files
  return { ...data, megabytes: Number((data.megabytes * scale).toPrecision(6)), files }
}
