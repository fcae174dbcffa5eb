// Pairs of a short text and a number, on their way to the kernel, which makes records of them: the hot path of
// most jobs. kernel/texts.ts has the queue's layout.
//
// V8 compiles a store into a constant array to one instruction, so a thread has just one array. The queue that is
// in use has its pairs there, and any other has set its own aside.

import { MAX_TEXTS, TEXT_LENGTHS_AT, TEXT_UNITS_AT } from '../kernel/constants.js'
import type { Arena } from './arena.js'

const MAX_KEY_UNITS = 64
/** Enough to repay a call to the kernel, and few enough to stay in the first-level cache. */
const FULL_UNITS = 4 << 10
/** From about here, joining the texts and writing them in one call is faster than copying each unit. */
const JOINED_MEAN_UNITS = 10
/** A text may be a slice of a long one, and keep all of that alive for as long as it is joined. */
const MAX_JOINED_TEXTS = 16
const FIRST_SURROGATE = 0xd800

const bytes = Buffer.allocUnsafeSlow(TEXT_UNITS_AT + 2 * (FULL_UNITS + MAX_KEY_UNITS))
const numbers = new Float64Array(bytes.buffer, 0, MAX_TEXTS)
const lengths = new Uint8Array(bytes.buffer, TEXT_LENGTHS_AT, MAX_TEXTS)
const units = new Uint16Array(bytes.buffer, TEXT_UNITS_AT)
let inUse: TextQueue | undefined

/** Returns the bitwise OR of the units. */
function copyUnits(at: number, text: string): number {
  const { length } = text
  let seen = 0
  for (let index = 0; index < length; index++) {
    const unit = text.charCodeAt(index)
    seen |= unit
    units[at + index] = unit
  }
  return seen
}

/** It must be emptied as soon as it is full. */
export class TextQueue {
  private count = 0
  private usedUnits = 0
  /** The last texts, which are yet to be written. Undefined unless the mean text was long when it was last emptied. */
  private joined: string | undefined = undefined
  private setAside?: Buffer

  /** `form` says how the kernel is to write the numbers. */
  constructor(private readonly form: number) {}

  get isFull(): boolean {
    return this.count === MAX_TEXTS || this.usedUnits >= FULL_UNITS
  }

  /** NaN stands for no value. False if the key is long or has a lone surrogate, and nothing has been added. */
  add(key: string, value: number): boolean {
    const { count, usedUnits, joined } = this
    if (key.length > MAX_KEY_UNITS) return false
    if (inUse !== this) this.use()
    const mayHaveSurrogates = joined !== undefined || copyUnits(usedUnits, key) >= FIRST_SURROGATE
    if (mayHaveSurrogates && !key.isWellFormed()) return false
    if (joined !== undefined) this.joined = joined + key
    numbers[count] = value
    lengths[count] = key.length
    this.count = count + 1
    this.usedUnits = usedUnits + key.length
    if (joined !== undefined && this.count % MAX_JOINED_TEXTS === 0) this.releaseKeys()
    return true
  }

  /** Drops its references to the strings that it was given. Their pairs stay queued. */
  releaseKeys(): void {
    const { joined } = this
    if (!joined) return
    bytes.write(joined, TEXT_UNITS_AT + 2 * (this.usedUnits - joined.length), 'utf16le')
    this.joined = ''
  }

  emptyInto(arena: Arena): void {
    const { count, usedUnits } = this
    if (count === 0) return
    if (inUse !== this) this.use()
    this.releaseKeys()
    arena.appendTexts(this.used(), count, this.form)
    this.joined = usedUnits >= JOINED_MEAN_UNITS * count ? '' : undefined
    this.count = this.usedUnits = 0
  }

  private used(): Uint8Array {
    return new Uint8Array(bytes.buffer, 0, TEXT_UNITS_AT + 2 * this.usedUnits)
  }

  private use(): void {
    inUse?.releaseKeys()
    if (inUse?.count) inUse.setAside = Buffer.from(inUse.used())
    this.setAside?.copy(bytes)
    this.setAside = undefined
    inUse = this
  }
}
