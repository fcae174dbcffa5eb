// A dataset is a folder of files cut from one seeded sequence of lines. The lines depend only on their
// kind and total size, so datasets that differ in `files` or `gzip` alone hold the same data.
import { createWriteStream, existsSync } from 'node:fs'
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import { cachePath } from '../paths.js'
import { LINE_KINDS, seededRandom } from './lines.js'
import { QUERY_LINE_KINDS } from './query-lines.js'

const KINDS = { ...LINE_KINDS, ...QUERY_LINE_KINDS }
const FORMAT = 1
const SEED = 20261231
const CHUNK_CHARS = 256 * 1024

export interface DatasetSpec {
  kind: keyof typeof KINDS
  /** Before compression. */
  megabytes: number
  /** 1 by default. */
  files?: number
  gzip?: boolean
}

export interface Dataset {
  /** The folder of its files. */
  path: string
  /** Before compression. */
  bytes: number
  lines: number
}

/** Finds a dataset in the cache, and generates it if it is not there. */
export async function ensureDataset(
  spec: DatasetSpec,
  onGenerate?: (name: string) => void,
): Promise<Dataset> {
  const { kind, megabytes, files = 1, gzip = false } = spec
  const targetBytes = Math.ceil(megabytes * 1e6)
  const name = `${kind}-${targetBytes}-in-${files}${gzip ? '-gz' : ''}`
  const home = cachePath(`data-${FORMAT}`, name)
  if (!existsSync(home)) {
    onGenerate?.(name)
    // Renamed into place when whole, so that an interrupted run leaves nothing that looks finished.
    const partial = `${home}.partial`
    await rm(partial, { recursive: true, force: true })
    const totals = await writeFiles(join(partial, 'files'), spec, targetBytes)
    await writeFile(join(partial, 'totals.json'), JSON.stringify(totals))
    await rename(partial, home)
  }
  return { path: join(home, 'files'), ...JSON.parse(await readFile(join(home, 'totals.json'), 'utf8')) }
}

async function writeFiles(folder: string, { kind, files = 1, gzip }: DatasetSpec, targetBytes: number) {
  const nextLine = KINDS[kind](seededRandom(SEED))
  const totals = { bytes: 0, lines: 0 }

  function* chunksUpTo(endBytes: number) {
    while (totals.bytes < endBytes) {
      let chunk = ''
      // A character is at most 3 bytes, so only the chunk's last line can pass the end.
      const chars = Math.min(CHUNK_CHARS, (endBytes - totals.bytes) / 3)
      for (; chunk.length < chars; totals.lines++) chunk += `${nextLine()}\n`
      const bytes = Buffer.from(chunk)
      totals.bytes += bytes.length
      yield bytes
    }
  }

  await mkdir(folder, { recursive: true })
  for (let index = 0; index < files; index++) {
    const path = join(folder, `${String(index).padStart(6, '0')}.txt${gzip ? '.gz' : ''}`)
    const chunks = chunksUpTo((targetBytes * (index + 1)) / files)
    if (gzip) await pipeline(chunks, createGzip({ chunkSize: CHUNK_CHARS }), createWriteStream(path))
    else await pipeline(chunks, createWriteStream(path))
  }
  return totals
}
