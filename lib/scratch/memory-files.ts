// Scratch files that stay in shared memory, so that a job's last runs reach its reducers without the disk.
// Each has the path that it would have had there. If memory runs short, it is written to that path, and every
// thread drops its reference.
//
//   memory = isOnDisk:i32  content

import { writeFile } from 'node:fs/promises'

const FLAG_BYTES = 4

/** A file's content, which a message to another thread shares and does not copy. */
type MemoryFile = Uint8Array<SharedArrayBuffer>
/** By path. */
export type MemoryFiles = Map<string, MemoryFile>

export function allocateFile(bytes: number): MemoryFile {
  return new Uint8Array(new SharedArrayBuffer(FLAG_BYTES + bytes), FLAG_BYTES)
}

/** The memory that is reserved for the files. */
export function bytesOf(files: MemoryFiles): number {
  return [...files.values()].reduce((total, file) => total + file.buffer.byteLength, 0)
}

/** Copies to or from shared memory. `set` and `copy` would do so a byte at a time, to be atomic. */
export function copyShared(to: Uint8Array, from: Uint8Array): void {
  if (from.length > 0) Buffer.from(to.buffer, to.byteOffset, from.length).fill(from)
}

const flagOf = (file: MemoryFile) => new Int32Array(file.buffer, 0, 1)

/** Writes each file to its path. One that cannot be written stays where it is. */
export async function moveToDisk(files: MemoryFiles): Promise<void> {
  for (const [path, file] of files) {
    try {
      await writeFile(path, file, { mode: 0o600 })
    } catch {
      return // if the memory is really needed, the job will fail for that
    }
    Atomics.store(flagOf(file), 0, 1)
    files.delete(path)
  }
}

/** Forgets the files that another thread has moved to disk. */
export function dropMoved(files: MemoryFiles): void {
  for (const [path, file] of files) if (Atomics.load(flagOf(file), 0) === 1) files.delete(path)
}
