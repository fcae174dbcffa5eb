import { inspect } from 'node:util'

/** Text that spells a number or a time. As a key it sorts among the numbers, but `007` stays apart from `7`. */
export class Spelled {
  /** `order` is the nearest float, or the milliseconds since 1970. */
  constructor(
    readonly order: number,
    readonly text: string,
    readonly isTime = false,
  ) {}

  toString(): string {
    return this.text
  }

  [inspect.custom](): string {
    return inspect(this.text)
  }
}

/** A Date that, as a key, sorts among the texts that spell times. A column of Parquet can hold both. */
export class Instant extends Date {}

/** A value as it must be to sort among `Spelled` times. */
export function amongSpelled<T>(value: T): T | Instant {
  return value instanceof Date && !Number.isNaN(value.getTime()) ? new Instant(value.getTime()) : value
}
