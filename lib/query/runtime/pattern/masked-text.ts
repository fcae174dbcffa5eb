/** A text, and what stands in place of some of its parts. */
export class MaskedText {
  private readonly masks: { start: number; end: number; mask: string }[] = []

  constructor(readonly text: string) {}

  /** Masks `[start, end)`, and returns `end`. It takes in the earlier masks that it overlaps. */
  mask(start: number, end: number, mask: string): number {
    const { masks } = this
    const added = { start, end, mask }
    while (masks.length > 0 && masks[masks.length - 1].end > start) {
      added.start = Math.min(start, masks[masks.length - 1].start)
      masks.pop()
    }
    masks.push(added)
    return end
  }

  toString(): string {
    let result = ''
    let copied = 0
    for (const { start, end, mask } of this.masks) {
      result += this.text.slice(copied, start) + mask
      copied = end
    }
    return result + this.text.slice(copied)
  }
}
