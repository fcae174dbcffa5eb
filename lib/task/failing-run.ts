/** So many in a row show that the fault is the query's, and not the records'. */
const TELLING_RECORDS = 20

/** The records that fail one after another from the start of a batch. The first of them ends the job. */
export class FailingRun {
  private count = 1

  constructor(readonly error: unknown) {}

  /** Notes a failure, which may be of another element of the last record. Returns whether more could tell more. */
  add(index: number): boolean {
    if (index === this.count) this.count++
    return index === this.count - 1 && this.count < TELLING_RECORDS
  }

  /** What to say in place of the offer to skip, if anything. `fileRecords` is given if the batch is a whole file. */
  advice(fileRecords?: number): string | undefined {
    if (this.count < TELLING_RECORDS && (this.count === 1 || this.count !== fileRecords)) return undefined
    const others = this.count === 2 ? 'record fails' : `${this.count - 1} records fail`
    return `The next ${others} too. Check the query, or leave such records out with --where.`
  }
}
