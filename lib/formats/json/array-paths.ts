import { sampleOf } from '../../base/text.js'
import { Walker } from './walker.js'

const MAX_PATHS = 20

/** Collects the paths of a document's arrays, for a message. */
export class ArrayPaths {
  private readonly paths = new Set<string>()

  add(path: string): void {
    if (this.paths.size <= MAX_PATHS) this.paths.add(path || '.')
  }

  get isEmpty(): boolean {
    return this.paths.size === 0
  }

  toString(): string {
    const shown = [...this.paths].slice(0, MAX_PATHS).map(sampleOf).join(', ')
    return this.paths.size > MAX_PATHS ? `${shown}, …` : shown
  }
}

/** The arrays in `[from, to)`, which is the well-formed start of a document. */
export function arraysIn(bytes: Buffer, from: number, to: number): ArrayPaths {
  const [walker, arrays] = [new Walker(), new ArrayPaths()]
  for (let at = from; at < to; ) {
    at = walker.walk(bytes, at, to)
    if (walker.landmark === 'array') arrays.add(walker.path)
  }
  return arrays
}
