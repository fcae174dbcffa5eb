// The `values` that `reduce` is given. They are streamed, so using them as an array throws.

import { RiffleError } from '../base/errors.js'

/** Where the values of each group come from. */
export interface ValueSource {
  nextValue(group: number): IteratorResult<unknown>
}

/** One key's values. Its fields are `#private`, so that they do not show when job code logs it. */
export class Values implements IterableIterator<unknown> {
  readonly #source: ValueSource
  readonly #group: number
  #walked = false

  constructor(source: ValueSource, group: number) {
    this.#source = source
    this.#group = group
  }

  [Symbol.iterator](): IterableIterator<unknown> {
    if (this.#walked) {
      throw new RiffleError(
        'values can be walked only once. If they fit in memory, copy them first: [...values].',
      )
    }
    this.#walked = true
    return this
  }

  next(): IteratorResult<unknown> {
    return this.#source.nextValue(this.#group)
  }

  /** Defined only so that leaving a loop early need not go through the trap below. */
  return(): IteratorResult<unknown> {
    return { done: true, value: undefined }
  }
}

function notAnArray(consequence: string): RiffleError {
  return new RiffleError(
    `values is not an array, so it ${consequence}. Use for…of, or [...values] if they fit in memory.`,
  )
}

// In a job with no types, `emit(key, values[0])` would otherwise emit nothing for every key.
const refusingArrayFields: ProxyHandler<object> = {
  get(inherited, name, values) {
    if (name === 'length' || name === 'size') {
      throw new RiffleError(
        `values is not an array, and has no ${name}. Count them in a loop, or use combine.`,
      )
    }
    if (typeof name === 'string' && /^-?\d+$/.test(name)) {
      throw new RiffleError(
        `values is not an array, so there is no values[${name}]. Walk them, or take the first with: const [first] = values.`,
      )
    }
    if (name === 'toJSON' || name === Symbol.toPrimitive) throw notAnArray('cannot be turned into text')
    return Reflect.get(inherited, name, values)
  },
  ownKeys() {
    throw notAnArray('cannot be walked with for…in')
  },
}
Object.setPrototypeOf(Values.prototype, new Proxy({}, refusingArrayFields))
