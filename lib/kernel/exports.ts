// The functions of kernel/index.ts, which documents them. Every `At`, `from`, `to` and `out` is an address.

interface Global {
  readonly value: number
}

type Cells = [firstAt: number, count: number, stride: number]
type Rows = [rowsAt: number, count: number, cellsAt: number]

export interface KernelExports {
  readonly secondResult: Global
  readonly thirdResult: Global

  scanLines(
    from: number,
    to: number,
    delimiterAt: number,
    delimiterBytes: number,
    firstStart: number,
    offset: number,
    boundsAt: number,
    nonAsciiAt: number,
  ): number
  appendKeys(inputAt: number, spansAt: number, count: number, tag: number, out: number): number
  appendTexts(queueAt: number, count: number, form: number, out: number): number

  scanFields(
    syntax: number,
    programAt: number,
    inputAt: number,
    boundsAt: number,
    count: number,
    rowsAt: number,
    columns: number,
    spareAt: number,
    declinedAt: number,
    marksAt: number,
  ): number
  readForms(...given: [...Cells, rowsAt: number, decimalMark: number, hasGroups: number]): void
  testTexts(...given: [...Cells, test: number, otherAt: number, length: number, out: number]): void
  splitTexts(...given: [...Cells, separatorAt: number, length: number, out: number, firstsAt: number]): void
  packTexts(...given: [...Cells, out: number, offsetsAt: number]): number
  integerCells(
    ...given: [valuesAt: number, width: number, isUnsigned: number, slotsAt: number, ...Rows]
  ): void
  textCells(
    ...given: [
      bytesAt: number,
      boundsAt: number,
      slotsAt: number,
      firstCellsAt: number,
      ...Rows,
      textAt: number,
      textEnd: number,
    ]
  ): number
  startEntries(declinedAt: number): void
  appendEntries(
    programAt: number,
    rowsAt: number,
    from: number,
    to: number,
    firstsAt: number,
    out: number,
    outEnd: number,
  ): number
  declinedEntriesEnd(): number
  findJsonEnds(from: number, to: number, isInArray: number, state: number, out: number): number
  trackQuotes(from: number, to: number, separator: number, isPadded: number, state: number): number

  useTable(slotsAt: number, count: number, seedAt: number): void
  buildTable(from: number, to: number): void
  saveTotals(): void
  foldIntoTable(from: number, to: number, fold: number, declinedAt: number): number
  findSlot(recordAt: number): number
  numberAt(slotAt: number): number
  setNumber(slotAt: number, number: number): void
  isBoxed(slotAt: number): number
  setBox(slotAt: number, box: number): void

  listRecords(recordAt: number, from: number, to: number): number
  recordIn(entryAt: number): number
  recordBytesIn(entryAt: number): number
  startSort(from: number, to: number): void
  sortSlice(entries: number): number
  gather(from: number, to: number, out: number, outEnd: number): number

  feedInput(inputsAt: number, input: number, from: number, to: number): void
  startMerge(inputsAt: number, count: number): void
  merge(inputsAt: number, count: number, out: number, outEnd: number): number
  takeWinner(inputsAt: number, count: number): number

  foldBlock(from: number, to: number, fold: number, out: number): number
  readonly lastFolded: Global
  readonly foldedRecords: Global
  readonly foldedGroups: Global
  readonly repeatsLeft: Global

  countRepeats(from: number, to: number, slotsAt: number, slotCount: number): number

  print(from: number, to: number, prefixBytes: number, style: number, out: number): number
}
