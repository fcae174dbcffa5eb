import { INPUT_AT, INPUT_BYTES, OUTPUT_AT, sharedKernel } from './shared-instance.js'

/** The most bytes that `load` takes. */
export const JSON_WINDOW_BYTES = Math.min(INPUT_BYTES, 256 << 10)

const IN_STRING = 2

/** Follows the quotes and brackets of JSON values, which may come in pieces, to find where each ends. */
export class JsonEnds {
  private state = 0
  /** The address that position 0 would have. */
  private origin = 0
  private to = 0

  /** Whether it is within a string or within brackets. */
  get isOpen(): boolean {
    return this.state >= IN_STRING
  }

  /** Takes the next bytes, whose first is at `position`. They last until anything else uses the shared kernel. */
  load(window: Uint8Array, position: number): void {
    sharedKernel().bytes.set(window, INPUT_AT)
    this.origin = INPUT_AT - position
    this.to = INPUT_AT + window.length
  }

  /** Calls `onEnd` for each value from `from` on, and returns where it stopped. kernel/json-ends.ts has the rules. */
  find(from: number, isInArray: boolean, onEnd: (position: number) => void): number {
    const { origin } = this
    const { bytes, exports } = sharedKernel()
    const stop = exports.findJsonEnds(origin + from, this.to, Number(isInArray), this.state, OUTPUT_AT)
    this.state = exports.thirdResult.value
    for (const end of new Int32Array(bytes.buffer, OUTPUT_AT, exports.secondResult.value)) onEnd(end - origin)
    return stop - origin
  }
}
