// A k-way merge as a tournament. Each inner node remembers the loser of its match, so replacing the winner
// replays one path: about log2(k) matches, nearly all decided by eight cached key bytes.
// Ties go to the earlier input, which keeps a key's values in input order.

import { Cursor, compareBytes, prefixWord } from './record.js'

const LAST = 0x7fffffff

/** The records of several cursors, in one order. */
export class LoserTree extends Cursor {
  /** Node 0 is the winner; the children of node n are 2n and 2n + 1; input i is leaf k + i. */
  private readonly nodes: Int32Array
  private readonly high: Int32Array
  private readonly low: Int32Array
  private readonly ended: Uint8Array
  private started = false

  constructor(private readonly inputs: readonly Cursor[]) {
    super()
    this.nodes = new Int32Array(inputs.length)
    this.high = new Int32Array(inputs.length)
    this.low = new Int32Array(inputs.length)
    this.ended = new Uint8Array(inputs.length)
  }

  /** The number of the input that the current record came from. */
  get winner(): number {
    return this.nodes[0]
  }

  step(): boolean {
    if (this.inputs.length === 0) return false
    const winner = this.started ? this.replay(this.nodes[0]) : this.play(1)
    this.started = true
    this.nodes[0] = winner
    if (this.ended[winner]) return false
    this.show(this.inputs[winner])
    return true
  }

  private play(node: number): number {
    const { length } = this.inputs
    if (node >= length) {
      this.advance(node - length)
      return node - length
    }
    const left = this.play(2 * node)
    const right = this.play(2 * node + 1)
    const leftWins = this.beats(left, right)
    this.nodes[node] = leftWins ? right : left
    return leftWins ? left : right
  }

  private replay(input: number): number {
    const { nodes } = this
    this.advance(input)
    let winner = input
    for (let node = (input + nodes.length) >> 1; node > 0; node >>= 1) {
      const rival = nodes[node]
      // A mask in place of a branch, whose outcome no processor could predict.
      const swap = (rival ^ winner) & -Number(this.beats(rival, winner))
      nodes[node] = rival ^ swap
      winner ^= swap
    }
    return winner
  }

  private advance(input: number): void {
    const cursor = this.inputs[input]
    if (!this.ended[input] && cursor.step()) {
      this.high[input] = prefixWord(cursor.view, cursor.keyAt, cursor.valueAt)
      this.low[input] = prefixWord(cursor.view, cursor.keyAt + 4, cursor.valueAt)
    } else {
      this.ended[input] = 1
      this.high[input] = LAST
    }
  }

  private beats(a: number, b: number): boolean {
    const { high } = this
    return high[a] === high[b] ? this.winsTie(a, b) : high[a] < high[b]
  }

  private winsTie(a: number, b: number): boolean {
    const { ended, low } = this
    if (ended[a] | ended[b]) return ended[a] < ended[b]
    if (low[a] !== low[b]) return low[a] < low[b]
    const x = this.inputs[a]
    const y = this.inputs[b]
    return (compareBytes(x.view, x.keyAt + 8, x.valueAt, y.view, y.keyAt + 8, y.valueAt) || a - b) < 0
  }
}
