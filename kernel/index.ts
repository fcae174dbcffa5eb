// The kernel: the engine's loops over bytes, in AssemblyScript. It has no I/O, no policy, no messages and no
// allocator. lib/kernel/ owns its memory, and says where everything lies.

export { integerCells, textCells } from './fields/decoded'
export { appendEntries, declinedEntriesEnd, startEntries } from './fields/entries'
export { readForms } from './fields/forms'
export { trackQuotes } from './fields/quotes'
export { scanFields } from './fields/scan'
export { packTexts, splitTexts, testTexts } from './fields/texts'
export { foldBlock, foldedGroups, foldedRecords, lastFolded, repeatsLeft } from './fold'
export { gather } from './gather'
export { listRecords, recordBytesIn, recordIn } from './index-entry'
export { findJsonEnds } from './json-ends'
export { feedInput, merge, startMerge, takeWinner } from './merge'
export { print } from './print'
export { countRepeats } from './repeats'
export { secondResult, thirdResult } from './results'
export { scanLines } from './scan'
export { sortSlice, startSort } from './sort'
export { appendKeys } from './spans'
export {
  buildTable,
  findSlot,
  foldIntoTable,
  isBoxed,
  numberAt,
  saveTotals,
  setBox,
  setNumber,
  useTable,
} from './table'
export { appendTexts } from './texts'
