// A request to an object store takes far longer than reading a small object does. So such an object is fetched whole,
// once, and a reader of many has the next ones on their way. Objects never change, so what is held is never stale.

import { HEAD_BYTES } from '../../codecs/codec.js'
import { storageFor } from '../storage/locate.js'
import { type InputFile, storedFileOf } from './split.js'

const SMALL_BYTES = 2 << 20
/** What one reader may have on its way. The store may send for fewer at once. */
const AHEAD = { objects: 32, bytes: 8 << 20 }
/** What a thread keeps of the objects that it has read last, for a caller that looks at a few again and again. */
const RECENT = { objects: 64, bytes: 4 << 20 }

/** Some bytes of an object, from `start` on. */
interface Fetched {
  readonly start: number
  readonly length: number
  readonly bytes: Promise<Buffer>
}

/** By identity, the oldest first. */
const recent = new Map<string, Fetched>()
let recentBytes = 0

/** Whether a file is an object that is best read in one request. */
export function isSmallObject({ isImmutable, size }: InputFile): boolean {
  return isImmutable === true && size <= SMALL_BYTES
}

/**
 * The bytes `[start, end)` of an object, if they are held or it is small. The caller must not change them.
 * With `readsOn`, what follows a short range of a large object is fetched with it.
 */
export function fetchedRange(file: InputFile, start: number, end: number, readsOn = false) {
  let held = recent.get(file.identity)
  if (!held || start < held.start || end > held.start + held.length) {
    if (isSmallObject(file)) held = fetch(file, 0, file.size)
    else if (readsOn && end - start <= SMALL_BYTES) held = fetch(file, start, SMALL_BYTES)
    else return undefined
    keep(file, held)
  }
  const { start: from, bytes } = held
  return bytes.then((all) => all.subarray(start - from, end - from))
}

/** The same items. While one is in use, the small objects of the next ones are fetched, and the heads of the others. */
export function* fetchingAhead<T>(items: readonly T[], fileOf: (item: T) => InputFile): Generator<T> {
  const ahead = new Map<number, Fetched>()
  let [next, aheadBytes, last] = [0, 0, '']
  for (const [index, item] of items.entries()) {
    for (; next < Math.min(items.length, index + AHEAD.objects) && aheadBytes < AHEAD.bytes; next++) {
      const wanted = fileOf(items[next])
      const file = storedFileOf(wanted)
      // The members of an archive are neighbours, and so are the splits of a file.
      if (!isWorthFetching(wanted) || file.identity === last) continue
      last = file.identity
      const fetched = fetch(file, 0, isSmallObject(file) ? file.size : HEAD_BYTES)
      ahead.set(next, fetched)
      aheadBytes += fetched.length
    }
    const fetched = ahead.get(index)
    if (fetched) keep(storedFileOf(fileOf(item)), fetched)
    aheadBytes -= fetched?.length ?? 0
    ahead.delete(index)
    yield item
  }
}

function isWorthFetching(file: InputFile): boolean {
  const stored = storedFileOf(file)
  if (!stored.isImmutable || recent.get(stored.identity)?.start === 0) return false
  return isSmallObject(stored) || (file === stored && !file.isPlain)
}

function fetch({ path, size, identity }: InputFile, start: number, mostBytes: number): Fetched {
  const end = Math.min(size, start + mostBytes)
  const bytes = storageFor(path).then((storage) => storage.readRange(path, start, end, identity))
  bytes.catch(() => {}) // reported to whoever reads it
  return { start, length: end - start, bytes }
}

function keep({ identity }: InputFile, fetched: Fetched): void {
  forget(identity)
  for (const oldest of recent.keys()) {
    if (recent.size < RECENT.objects && recentBytes + fetched.length <= RECENT.bytes) break
    forget(oldest)
  }
  recent.set(identity, fetched)
  recentBytes += fetched.length
}

/** After a failure, so that the next attempt asks again. */
export function forget(identity: string): void {
  recentBytes -= recent.get(identity)?.length ?? 0
  recent.delete(identity)
}
