// Which values of a JSON file are its records.

import { formatOption, type Message, message } from '../../base/message.js'
import { sampleOf } from '../../base/text.js'
import { ArrayPaths } from './array-paths.js'
import type { Walker } from './walker.js'

/** How many of a document's other arrays and objects are searched for arrays that a message could name. */
const MAX_SEARCHED = 1000

/** The array or object that has just opened is a record, or has records as its elements. */
export type Role = 'record' | 'records'

/** Follows one file's walk. */
export interface Selection {
  /** Called at each landmark. */
  roleAt(walker: Walker): Role | undefined
  /** Called when a document has been walked to its end. Returns why it is a bad record, if it is. */
  endDocument?(): Message | undefined
}

/** Each value at the top is a record. */
export const DOCUMENTS: Selection = { roleAt: () => 'record' }

/** The same, but for an array, whose elements are. */
export const TOP_LEVEL: Selection = {
  roleAt: ({ landmark }) => (landmark === 'array' ? 'records' : landmark === 'object' ? 'record' : undefined),
}

/** The elements of the arrays at a path. Null there, or an empty array on the way, is an array with none. */
export class ArraysAt implements Selection {
  private arrays = new ArrayPaths()
  private isFound = false
  private searched = 0
  /** Whether the last landmark opened an array on the way to the path. */
  private mayBeEmpty = false

  /** A document with an array at `otherwise` is of a kind that has no records. */
  constructor(
    private readonly path: string,
    private readonly otherwise?: string,
  ) {}

  roleAt(walker: Walker): Role | undefined {
    const { landmark, path } = walker
    const isArray = landmark === 'array'
    if (landmark === 'end of array' && this.mayBeEmpty) this.isFound = true
    if ((isArray || landmark === 'null') && (path === this.path || path === this.otherwise))
      this.isFound = true
    const isOnTheWay = path === '' || this.path.startsWith(`${path}.`)
    this.mayBeEmpty = isArray && isOnTheWay
    if (isArray && !this.isFound) this.arrays.add(path)
    if (isArray && path === this.path) return 'records'
    const isAside = (isArray || landmark === 'object') && !isOnTheWay
    if (isAside && (this.isFound || ++this.searched > MAX_SEARCHED)) walker.skim()
    return undefined
  }

  endDocument(): Message | undefined {
    const { arrays, isFound } = this
    this.isFound = false
    this.searched = 0
    if (!arrays.isEmpty) this.arrays = new ArrayPaths()
    if (isFound) return undefined
    const problem = `the document that ends here has no array at ${sampleOf(this.path || '.')}`
    return arrays.isEmpty
      ? `${problem}, or anywhere else`
      : message`${problem}. Give ${formatOption('records', undefined)} one of its arrays: ${String(arrays)}`
  }
}
