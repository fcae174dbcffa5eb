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
