// The `values` that `reduce` is given. They are streamed, so using them as an array throws.

import { RiffleError } from '../base/errors.js'

export interface ValueSource {
  nextValue(group: number): IteratorResult<unknown>
}

export function readTooLate(): RiffleError {
  return new RiffleError('values was read after its call to reduce had ended. Return or await the promise.')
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

const USE_A_LOOP = 'Use for…of, or [...values] if they fit in memory.'

const notAnArray = (rest: string) => new RiffleError(`values is not an array, ${rest}`)

// In a job with no types, `emit(key, values[0])` would otherwise emit nothing for every key.
const refusingArrayFields: ProxyHandler<object> = {
  get(inherited, name, values) {
    if (name === 'length' || name === 'size')
      throw notAnArray(`and has no ${name}. Count them in a loop, or use combine.`)
    if (typeof name === 'string' && /^-?\d+$/.test(name)) {
      const advice = 'Walk them, or take the first with: const [first] = values.'
      throw notAnArray(`so there is no values[${name}]. ${advice}`)
    }
    if (name === 'toJSON' || name === Symbol.toPrimitive)
      throw notAnArray(`so it cannot be turned into text. ${USE_A_LOOP}`)
    return Reflect.get(inherited, name, values)
  },
  ownKeys() {
    throw notAnArray(`so it cannot be walked with for…in. ${USE_A_LOOP}`)
  },
}
Object.setPrototypeOf(Values.prototype, new Proxy({}, refusingArrayFields))
